#include "table/read/pictures.h"

#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "table/read/exif.h"
#include "table/read/limits.h"

namespace accrete {
namespace {

struct Picture {
  Picture(size_t rows, size_t columns, size_t depth)
      : height(rows), width(columns), channels(depth), bytes(rows * columns * depth) {}

  uint8_t* Pixel(size_t y, size_t x) { return &bytes[(y * width + x) * channels]; }

  size_t height;
  size_t width;
  size_t channels;
  std::vector<uint8_t> bytes;
};

bool IsPng(absl::string_view bytes) { return absl::StartsWith(bytes, "\x89PNG\r\n\x1a\n"); }

absl::Status Unreadable(const char* format, const char* reason) {
  return BadInput("the ", format, " file cannot be read (", reason, "); replace or remove it");
}

absl::Status CheckPixels(size_t height, size_t width) {
  if (height * width <= kMostPixels) return absl::OkStatus();
  return BadInput("a picture of ", width, " x ", height, " pixels is past the limit of ",
                  kMostPixels, "; shrink it");
}

absl::StatusOr<Picture> DecodePng(absl::string_view bytes) {
  png_image png{.version = PNG_IMAGE_VERSION};
  const absl::Cleanup free = [&] { png_image_free(&png); };
  if (png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()) == 0)
    return Unreadable("PNG", png.message);
  RETURN_IF_ERROR(CheckPixels(png.height, png.width));
  // Otherwise 16 bits would count as linear light, and come out brighter than 8.
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  png.format &= PNG_FORMAT_FLAG_COLOR;
  Picture picture(png.height, png.width, PNG_IMAGE_PIXEL_CHANNELS(png.format));
  constexpr png_color kWhite = {UINT8_MAX, UINT8_MAX, UINT8_MAX};
  if (png_image_finish_read(&png, &kWhite, picture.bytes.data(), 0, nullptr) == 0)
    return Unreadable("PNG", png.message);
  return picture;
}

// TurboJPEG fails on warnings too, and only their text tells lost pixels from an odd writer.
absl::Status CheckJpeg(int outcome, tjhandle decoder, absl::string_view bytes) {
  if (outcome == 0) return absl::OkStatus();
  // It tells only its first warning, which may hide that the last scan never ends.
  if (bytes.find("\xff\xd9", bytes.rfind("\xff\xda")) == absl::string_view::npos)
    return Unreadable("JPEG", "it is cut short");
  const char* reason = tjGetErrorStr2(decoder);
  for (const char* harmless : {"extraneous bytes", "unknown JFIF revision", "Invalid SOS"}) {
    if (absl::StrContains(reason, harmless)) return absl::OkStatus();
  }
  return Unreadable("JPEG", reason);
}

// Files hold inks as Adobe's programs do, where 255 is none.
Picture InksToLight(const Picture& inks) {
  Picture light(inks.height, inks.width, 3);
  for (size_t i = 0; i < light.bytes.size(); ++i) {
    const uint8_t* pixel = &inks.bytes[i / 3 * 4];
    light.bytes[i] = static_cast<uint8_t>((pixel[i % 3] * pixel[3] + UINT8_MAX / 2) / UINT8_MAX);
  }
  return light;
}

absl::StatusOr<Picture> DecodeJpeg(absl::string_view bytes) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int sampling = 0;
  int colours = 0;
  RETURN_IF_ERROR(CheckJpeg(
      tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &sampling, &colours),
      decoder.get(), bytes));
  if (width <= 0 || height <= 0) return Unreadable("JPEG", "it has no pixels");
  RETURN_IF_ERROR(CheckPixels(height, width));
  // The decoder can halve each side three times, which is much quicker than shrinking afterwards.
  for (int halvings = 0; halvings < 3 && size_t{1} * width * height >= 4 * kMostKeptPixels &&
                         std::min(width, height) > 2;
       ++halvings) {
    width = (width + 1) / 2;
    height = (height + 1) / 2;
  }
  const bool has_inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  const TJPF format = has_inks ? TJPF_CMYK : colours == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB;
  Picture picture(height, width, tjPixelSize[format]);
  RETURN_IF_ERROR(CheckJpeg(tjDecompress2(decoder.get(), data, bytes.size(), picture.bytes.data(),
                                          width, 0, height, format, TJFLAG_LIMITSCANS),
                            decoder.get(), bytes));
  return has_inks ? InksToLight(picture) : std::move(picture);
}

// Each new pixel is the mean of a box of old ones. Working on bytes spares a copy as floats.
Picture Shrink(Picture large) {
  if (large.height * large.width <= kMostKeptPixels) return large;
  const double scale =
      std::sqrt(double{kMostKeptPixels} / static_cast<double>(large.height * large.width));
  const auto scaled = [&](size_t side) {
    return std::clamp<size_t>(static_cast<size_t>(scale * static_cast<double>(side)), 1,
                              kMostKeptPixels);
  };
  Picture small(scaled(large.height), scaled(large.width), large.channels);
  for (size_t i = 0; i < small.height * small.width; ++i) {
    const size_t top = i / small.width * large.height / small.height;
    const size_t bottom = (i / small.width + 1) * large.height / small.height;
    const size_t left = i % small.width * large.width / small.width;
    const size_t right = (i % small.width + 1) * large.width / small.width;
    const size_t area = (bottom - top) * (right - left);
    for (size_t channel = 0; channel < small.channels; ++channel) {
      size_t sum = area / 2;
      for (size_t y = top; y < bottom; ++y) {
        for (size_t x = left; x < right; ++x) sum += large.Pixel(y, x)[channel];
      }
      small.bytes[i * small.channels + channel] = static_cast<uint8_t>(sum / area);
    }
  }
  return small;
}

Picture TurnUpright(Picture stored, Orientation turn) {
  if (!turn.reverses_rows && !turn.reverses_columns && !turn.swaps_axes) return stored;
  Picture upright = stored;
  if (turn.swaps_axes) std::swap(upright.height, upright.width);
  for (size_t y = 0; y < stored.height; ++y) {
    for (size_t x = 0; x < stored.width; ++x) {
      const uint8_t* pixel = stored.Pixel(turn.reverses_rows ? stored.height - 1 - y : y,
                                          turn.reverses_columns ? stored.width - 1 - x : x);
      std::copy_n(pixel, stored.channels,
                  turn.swaps_axes ? upright.Pixel(x, y) : upright.Pixel(y, x));
    }
  }
  return upright;
}

}  // namespace

bool IsPicture(absl::string_view bytes) {
  return IsPng(bytes) || absl::StartsWith(bytes, "\xff\xd8\xff");
}

absl::StatusOr<Words> DecodePicture(absl::string_view bytes) {
  if (!IsPicture(bytes)) return BadInput("this is no PNG or JPEG file; convert or remove it");
  ASSIGN_OR_RETURN(Picture picture, IsPng(bytes) ? DecodePng(bytes) : DecodeJpeg(bytes));
  picture = TurnUpright(Shrink(std::move(picture)),
                        IsPng(bytes) ? Orientation() : ReadOrientation(bytes));
  ASSIGN_OR_RETURN(TensorCell cell,
                   CellOfShape(std::array{picture.height, picture.width, picture.channels}));
  cell.has_bytes = true;
  cell.values = picture.bytes.data();
  return WordsOf(cell);
}

}  // namespace accrete
