sluice_add_plugin(Pixel SOURCES
  src/Conditions.cc
  src/PixelCalibration.cu
  src/PixelCellularAutomaton.cu
  src/PixelCheck.cc
  src/PixelClusterFinder.cu
  src/PixelDoubletFinder.cu
  src/PixelHitFinder.cu
  src/PixelHitNaming.cu
  src/PixelLayerPairing.cc
  src/PixelTrackCleaner.cu
  src/PixelTrackFitter.cu
  src/PixelTrackListing.cu
  src/PixelTrackValidation.cc
  src/PixelVertexFinder.cu
  src/TrackQuality.cc
  src/Truth.cc)
