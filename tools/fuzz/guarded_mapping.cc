// ASan does not watch mapped files, so a read past the end of one would go unseen up to the end of
// its page. The linker's --wrap sends the program's calls here.
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

size_t RestOfPage(size_t size) { return -size % getpagesize(); }

}  // namespace

extern "C" {

decltype(mmap) __real_mmap;
decltype(munmap) __real_munmap;

void* __wrap_mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) {
  auto* start = static_cast<char*>(__real_mmap(address, size, protection, flags, file, offset));
  if (start != MAP_FAILED) __asan_poison_memory_region(start + size, RestOfPage(size));
  return start;
}

int __wrap_munmap(void* start, size_t size) {
  __asan_unpoison_memory_region(start, size + RestOfPage(size));
  return __real_munmap(start, size);
}

}  // extern "C"
