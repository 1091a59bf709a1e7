"""Runs a convolution over a slide's tissue: slide_model.py SLIDE OUT.zarr cpu|cuda."""

import sys

import torch

import sluice

slide, output, backend = sys.argv[1:]
torch.manual_seed(0)
torch.backends.cudnn.allow_tf32 = False
model = torch.nn.Conv2d(3, 2, 5).to(backend)  # without padding, so it uses up a halo of 2


def convolve(tiles: sluice.Tiles) -> torch.Tensor:
    with torch.no_grad():
        return model(torch.from_dlpack(tiles) / 255)


pipeline = sluice.Pipeline(backend=backend)
pipeline.add("source", "SlideReader", files=[slide], tile_size=256, halo=2)
pipeline.add("tissue", "TissueFilter", input="source")
pipeline.add_producer("model", convolve, inputs={"tiles": "source"}, returns=sluice.Tile, batched=True)
pipeline.set("model", only_if="tissue")
pipeline.add("output", "ZarrWriter", input="model", path=output)
for _ in pipeline.run(outputs=[]):
    pass
