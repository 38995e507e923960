#include "converter/images/decode.h"

#include <libexif/exif-data.h>
#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "ir/base/refusal.h"

namespace liteconv {
namespace {

using Pixels = std::vector<uint8_t>;

const unsigned char* BytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// Four bytes for each pixel.
Pixels RoomFor(int64_t height, int64_t width) {
  constexpr int64_t kMostPixels = int64_t{1} << 28;
  Require(height > 0 && width > 0 && height <= kMostPixels / width, Code::kOverLimit, "it has ",
          width, " by ", height, " pixels");
  return Pixels(height * width * 4);
}

Tensor WithoutAlpha(Pixels pixels, int64_t height, int64_t width) {
  return Tensor(DType::kU8, {height, width, 4}, Bytes::Own(std::move(pixels)))
      .Sliced({0, 0, 0}, {height, width, 3}, {1, 1, 1});
}

// Print files store how little of each ink there is.
void InksToLight(Pixels& pixels) {
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (i % 4 != 3) pixels[i] = static_cast<uint8_t>(pixels[i] * pixels[i | 3U] / 255);
  }
}

Tensor DecodeJpeg(std::string_view file, int64_t least_side) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  // Cameras and editors cause other warnings, in files that show well.
  const auto require_sound = [&](int status) {
    if (status == 0) return;
    const std::string cause = tjGetErrorStr2(decoder.get());
    const bool lacks_pixels =
        cause.starts_with("Premature") ||
        (cause.starts_with("Corrupt") && cause.find("extraneous") == std::string::npos);
    Require(tjGetErrorCode(decoder.get()) == TJERR_WARNING && !lacks_pixels, Code::kDamagedFile,
            "the JPEG is damaged: ", cause);
  };
  int width = 0;
  int height = 0;
  int sampling = 0;
  int colours = 0;
  require_sound(tjDecompressHeader3(decoder.get(), BytesOf(file), file.size(), &width, &height,
                                    &sampling, &colours));
  Require(width > 0, Code::kDamagedFile, "the JPEG is damaged: it ends before its picture");
  for (int halvings = 0; halvings < 3 && std::min(width, height) >= 2 * least_side; ++halvings) {
    width = (width + 1) / 2;
    height = (height + 1) / 2;
  }
  Pixels pixels = RoomFor(height, width);
  const bool has_inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  require_sound(tjDecompress2(decoder.get(), BytesOf(file), file.size(), pixels.data(), width, 0,
                              height, has_inks ? TJPF_CMYK : TJPF_RGBX, TJFLAG_LIMITSCANS));
  if (has_inks) InksToLight(pixels);
  return WithoutAlpha(std::move(pixels), height, width);
}

Tensor DecodePng(std::string_view file) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> owner(&image, png_image_free);
  const auto require_sound = [&](int status) {
    Require(status != 0, Code::kDamagedFile, "the PNG is damaged: ", std::string(image.message));
  };
  require_sound(png_image_begin_read_from_memory(&image, file.data(), file.size()));
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Pixels pixels = RoomFor(image.height, image.width);
  require_sound(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  return WithoutAlpha(std::move(pixels), image.height, image.width);
}

// A PNG's EXIF chunk, after the header that it has in a JPEG. A chunk is its length, its name, its
// content and a checksum.
std::string ExifOfPng(std::string_view file) {
  for (size_t at = 8; at + 8 <= file.size();) {
    const size_t length = png_get_uint_32(BytesOf(file) + at);
    if (file.substr(at + 4, 4) == "eXIf")
      return std::string("Exif\0\0", 6).append(file.substr(at + 8, length));
    at += length + 12;
  }
  return "";
}

// EXIF numbers the ways to mirror and turn a picture from 1, which is upright, to 8.
int OrientationIn(std::string_view file) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(BytesOf(file), static_cast<unsigned>(file.size())), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

Tensor Upright(Tensor image, int orientation) {
  if (orientation >= 5 && orientation <= 8) image = image.Transposed({1, 0, 2});
  const bool flips_rows = Ints{3, 4, 7, 8}.Contains(orientation);
  const bool flips_columns = Ints{2, 3, 6, 7}.Contains(orientation);
  const Ints sizes = image.sizes();
  return image.Sliced({flips_rows ? sizes[0] - 1 : 0, flips_columns ? sizes[1] - 1 : 0, 0}, sizes,
                      {flips_rows ? -1 : 1, flips_columns ? -1 : 1, 1});
}

}  // namespace

Tensor DecodeImage(const Bytes& file, int64_t least_side) {
  const std::string_view content = file.text();
  if (content.starts_with("\xFF\xD8"))
    return Upright(DecodeJpeg(content, least_side), OrientationIn(content));
  Require(content.starts_with("\x89PNG"), Code::kDamagedFile,
          content.empty() ? "the file is empty" : "its content is no JPEG or PNG");
  return Upright(DecodePng(content), OrientationIn(ExifOfPng(content)));
}

}  // namespace liteconv
