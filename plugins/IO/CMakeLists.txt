# All that needs no module class, so that tests can link it.
add_library(sluice_csv STATIC
  src/BlockCutter.cc
  src/BlockParser.cc
  src/CellReader.cc
  src/CommentedHeader.cc
  src/CsvFormat.cc
  src/CsvOutput.cc
  src/CsvRows.cc
  src/DecimalMarks.cc
  src/EventBatch.cc
  src/EventNumbers.cc
  src/EventReader.cc
  src/GzipEncoder.cc
  src/GzipStream.cc
  src/HeaderByShape.cc
  src/HeaderSurvey.cc
  src/Layout.cc
  src/Number.cc
  src/OutputFile.cc
  src/Preamble.cc
  src/ReadAhead.cc
  src/Record.cc
  src/RowFault.cc
  src/Text.cc
  src/TextStream.cc
  src/TopLines.cc
  src/Utf16Stream.cc)
target_link_libraries(sluice_csv PUBLIC Sluice::Core ZLIB::ZLIB PRIVATE FastFloat::fast_float)
sluice_compile_options(sluice_csv)

sluice_add_plugin(IO SOURCES src/AccumulatorWriter.cc src/FileSource.cc src/Formats.cc src/RepeatReader.cc
                  src/TableReader.cc src/TableWriter.cc LINK sluice_csv)
