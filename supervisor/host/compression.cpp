#include "supervisor/host/compression.hpp"

#include <zstd.h>

#include <memory>

#include "common/base/error.hpp"

namespace sandglass {

ByteSource compressed(ByteSource source) {
  return [source = std::move(source)](const ByteSink& sink) {
    const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    std::string buffer(ZSTD_CStreamOutSize(), '\0');
    const auto pass = [&](std::string_view bytes, ZSTD_EndDirective directive) {
      ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
      for (std::size_t left = 1; directive == ZSTD_e_end ? left > 0 : input.pos < input.size;) {
        ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
        left = ZSTD_compressStream2(context.get(), &output, &input, directive);
        if (ZSTD_isError(left) != 0) throw Error(Code::internal, ZSTD_getErrorName(left));
        sink({buffer.data(), output.pos});
      }
    };
    source([&](std::string_view bytes) { pass(bytes, ZSTD_e_continue); });
    pass({}, ZSTD_e_end);
  };
}

ByteSource decompressed(ByteSource source) {
  return [source = std::move(source)](const ByteSink& sink) {
    const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    std::string buffer(ZSTD_DStreamOutSize(), '\0');
    std::size_t left = 1;
    source([&](std::string_view bytes) {
      // zstd takes a frame's last byte only once all of its content is out.
      for (ZSTD_inBuffer input{bytes.data(), bytes.size(), 0}; input.pos < input.size;) {
        ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
        left = ZSTD_decompressStream(context.get(), &output, &input);
        if (ZSTD_isError(left) != 0) throw Error(Code::invalid_argument, ZSTD_getErrorName(left));
        sink({buffer.data(), output.pos});
      }
    });
    if (left != 0) throw Error(Code::invalid_argument, "the compressed stream is cut short");
  };
}

}  // namespace sandglass
