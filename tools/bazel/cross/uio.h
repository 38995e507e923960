// Stands in for <sys/uio.h>, which Debian's Snappy header asks for and Windows lacks.
#pragma once

#ifdef _WIN32
#include <stddef.h>

struct iovec {
  void* iov_base;
  size_t iov_len;
};
#else
#include_next <sys/uio.h>
#endif
