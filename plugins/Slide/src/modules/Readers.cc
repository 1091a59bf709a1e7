#include "plugins/Slide/src/modules/TileSource.h"

namespace sluice::slide {
  namespace {
    class SlideReader final : public TileSource {
     public:
      void prepare() override {
        TileSource::prepare();
        decoder_.require(*decoder_ == "cpu" || *decoder_ == "gpu", "it must be cpu or gpu");
      }

     private:
      bool decodes_on_gpu() const override { return *decoder_ == "gpu"; }
      ReadOptions options() const override { return {.renders = *render_}; }

      Parameter<std::string> decoder_{this, "decoder", "cpu",
                                      "For JPEG: cpu, or gpu for nvJPEG, whose pixels differ a little"};
      Parameter<bool> render_{
          this, "render", false,
          "Give a TIFF as it looks: apply a palette, invert min-is-white, and scale few bits to 255"};
    };

    class ZarrReader final : public TileSource {
      ReadOptions options() const override { return {.axes = *axes_}; }

      Parameter<std::string> axes_{this, "axes", std::nullopt, "Of an array that does not name them, like yxc"};
    };
  }  // namespace

  SLUICE_MODULE(SlideReader, "Reads a scanner's slide or a TIFF, with each tile an event");
  SLUICE_MODULE(ZarrReader, "Reads an OME-Zarr image, with each tile an event");
}  // namespace sluice::slide
