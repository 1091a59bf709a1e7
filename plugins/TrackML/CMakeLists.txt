sluice_add_plugin(TrackML SOURCES src/CellsAsText.cc src/Detector.cc src/Event.cc src/Folder.cc src/TrackMLGeometry.cc src/TrackMLReader.cc
                  src/TrackMLRepeater.cc)
