// The least that a job on uncompressed files must do: read them on all threads and, on a GPU, upload them.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <span>
#include <system_error>
#include <vector>

#include "benchmarks/read_blocks/Destination.h"

namespace read_blocks {
  namespace {
    class HostDestination final : public Destination {
     public:
      void* reserve() override { return block_.data(); }
      void submit(std::size_t /*bytes*/) override {}
      void finish() override {}

     private:
      std::vector<char> block_ = std::vector<char>(block_bytes);
    };

    std::unique_ptr<Destination> make_destination(std::string const& backend) {
      if (backend == "cpu") return std::make_unique<HostDestination>();
#ifdef WITH_CUDA
      if (backend == "cuda") return make_cuda_destination();
#endif
      throw std::runtime_error("this build has no back end '" + backend + "'");
    }

    struct Block {
      std::shared_ptr<std::FILE> file;
      std::size_t offset;
      std::size_t bytes;
    };

    std::vector<Block> list_blocks(std::span<char* const> paths) {
      std::vector<Block> blocks;
      for (auto const* const path : paths) {
        auto* const opened = std::fopen(path, "rb");
        if (!opened) throw std::system_error(errno, std::generic_category(), path);
        std::shared_ptr<std::FILE> const file(opened, std::fclose);
        std::size_t const size = std::filesystem::file_size(path);
        for (std::size_t offset = 0; offset < size; offset += block_bytes) {
          blocks.push_back({file, offset, std::min(block_bytes, size - offset)});
        }
      }
      return blocks;
    }

    double seconds_to_read(std::span<Block const> blocks, std::span<std::unique_ptr<Destination> const> destinations) {
      std::atomic<std::size_t> next = 0;
      auto const read = [&](Destination* destination) {
        for (auto i = next++; i < blocks.size(); i = next++) {
          auto const& [file, offset, bytes] = blocks[i];
          auto const got = ::pread(::fileno(file.get()), destination->reserve(), bytes, static_cast<off_t>(offset));
          if (got != static_cast<ssize_t>(bytes)) throw std::runtime_error("a block could not be read whole");
          destination->submit(bytes);
        }
        destination->finish();
      };
      auto const start = std::chrono::steady_clock::now();
      std::vector<std::future<void>> threads;
      for (auto const& own : destinations) threads.push_back(std::async(std::launch::async, read, own.get()));
      for (auto& thread : threads) thread.get();
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
  }  // namespace
}  // namespace read_blocks

int main(int count, char** arguments) try {
  using namespace read_blocks;
  if (count < 4 || std::stoi(arguments[2]) < 1) throw std::runtime_error("usage: read_blocks cpu|cuda THREADS FILE...");
  auto const blocks = list_blocks({arguments + 3, arguments + count});
  std::vector<std::unique_ptr<Destination>> destinations(std::stoi(arguments[2]));
  for (auto& destination : destinations) destination = make_destination(arguments[1]);
  std::size_t bytes = 0;
  for (auto const& block : blocks) bytes += block.bytes;
  auto const seconds = std::min(seconds_to_read(blocks, destinations), seconds_to_read(blocks, destinations));
  std::cout << nlohmann::json{{"seconds", seconds}, {"bytes", bytes}}.dump() << '\n';
} catch (std::exception const& error) {
  std::cerr << "read_blocks: " << error.what() << '\n';
  return 1;
}
