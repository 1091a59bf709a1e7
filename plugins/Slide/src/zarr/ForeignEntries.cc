#include "plugins/Slide/src/zarr/ForeignEntries.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "plugins/Slide/src/zarr/JsonFile.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;
    using nlohmann::json;

    /// Whether the name is a number below `count`, as Sluice spells it.
    bool is_index(std::string const& name, std::uint64_t count) {
      std::uint64_t index = count;
      std::from_chars(name.data(), name.data() + name.size(), index);
      return index < count && name == std::to_string(index);
    }

    /// Each `check` gives false at the first foreign entry, and notes it.
    class StoreInspector {
     public:
      explicit StoreInspector(fs::path const& store) : store_(store), is_v3_(fs::exists(store / "zarr.json")) {}

      std::optional<std::string> first_foreign() {
        auto const file = store_ / (is_v3_ ? "zarr.json" : ".zattrs");
        auto const document = read(file);
        auto const& attributes = is_v3_ ? member(document, "attributes") : document;
        auto const& ome = is_v3_ ? member(attributes, "ome") : attributes;
        auto const& images = member(ome, "multiscales");
        auto const image = images.is_array() && images.size() == 1 ? images[0] : json();
        bool const is_ours =
            member(image, "name") == "" &&  // NOLINT(readability-container-size-empty): null is empty too
            (member(image, "type") == "mean" || member(image, "type") == "nearest");
        auto const levels = is_ours ? member(image, "datasets").size() : 0;
        auto const check_entry = [&](fs::directory_entry const& entry, std::string const& name) {
          if (is_index(name, levels) || member(member(attributes, "sluice"), "icc_profile") == name)
            return check_level(entry);
          return (entry == file || (!is_v3_ && name == ".zgroup")) && check_file(entry);
        };
        bool const has_only_ours = check_folder(store_, check_entry);
        if (!is_ours) return fmt::format("{}metadata that Sluice did not write", foreign_ ? *foreign_ + ", and " : "");
        if (!has_only_ours) return foreign_;
        bool const is_plain = (!is_v3_ || check_keys(attributes, {"ome", "sluice"}, file)) &&
                              check_keys(ome, {"multiscales", "image-label", "omero", "sluice", "version"}, file) &&
                              check_keys(member(ome, "image-label"), {"version", "colors", "source"}, file) &&
                              check_keys(image, {"name", "type", "axes", "datasets", "version"}, file) &&
                              check_spelling(document, file);
        return is_plain ? std::nullopt : foreign_;
      }

     private:
      static json read(fs::path const& file) {
        try {
          return with_json(file, [](json document) { return document; });
        } catch (Error const&) {
          return {};  // Then nothing that it describes is known to be ours.
        }
      }

      static bool check_file(fs::directory_entry const& entry) {
        return !entry.is_symlink() && entry.is_regular_file();
      }

      template <class Check>
      bool check_folder(fs::path const& folder, Check check) {
        if (!fs::is_directory(fs::symlink_status(folder))) return false;
        std::vector<fs::directory_entry> entries(fs::directory_iterator(folder), {});
        std::ranges::sort(entries);
        auto const other = std::ranges::find_if_not(
            entries, [&](fs::directory_entry const& entry) { return check(entry, entry.path().filename().string()); });
        if (other == entries.end()) return true;
        if (!foreign_) foreign_ = fmt::format("'{}'", other->path().lexically_relative(store_).string());
        return false;
      }

      bool check_keys(json const& object, std::initializer_list<std::string_view> ours, fs::path const& file) {
        for (auto const& item : object.items()) {
          if (std::ranges::count(ours, item.key()) > 0) continue;
          foreign_ = fmt::format("the attribute '{}' in '{}'", item.key(), file.lexically_relative(store_).string());
          return false;
        }
        return true;
      }

      /// Other programs order and space their JSON differently, so this shows a file that one has written or changed.
      bool check_spelling(json const& document, fs::path const& file) {
        auto const text = metadata_text(document);
        if (read_whole(file, text.size()) == text) return true;
        foreign_ = fmt::format("'{}' as another program has written it", file.lexically_relative(store_).string());
        return false;
      }

      bool check_level(fs::path const& level) {
        auto const file = level / (is_v3_ ? "zarr.json" : ".zarray");
        auto const document = read(file);
        auto const& shape = member(document, "shape");
        auto const& chunk = is_v3_ ? member(member(member(document, "chunk_grid"), "configuration"), "chunk_shape")
                                   : member(document, "chunks");
        if (!shape.is_array() || !chunk.is_array() || shape.empty() || shape.size() != chunk.size()) return false;
        std::vector<std::uint64_t> grid;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
          if (!shape[axis].is_number_unsigned() || !chunk[axis].is_number_unsigned() || chunk[axis] == 0) return false;
          grid.push_back(divide_up(shape[axis].get<std::uint64_t>(), chunk[axis].get<std::uint64_t>()));
        }
        return check_keys(member(document, "attributes"), {}, file) && check_spelling(document, file) &&
               check_folder(level, [&](fs::directory_entry const& entry, std::string const& name) {
                 if (entry == file) return check_file(entry);
                 return is_v3_ ? name == "c" && check_chunks(entry, grid)
                               : is_index(name, grid[0]) && check_chunks(entry, std::span(grid).subspan(1));
               });
      }

      /// `grid` has the number of chunks along each axis that is left.
      bool check_chunks(fs::directory_entry const& entry, std::span<std::uint64_t const> grid) {
        if (grid.empty()) return check_file(entry);
        return check_folder(entry, [&](fs::directory_entry const& inner, std::string const& name) {
          return is_index(name, grid[0]) && check_chunks(inner, grid.subspan(1));
        });
      }

      fs::path store_;
      bool is_v3_;
      std::optional<std::string> foreign_;
    };
  }  // namespace

  std::optional<std::string> first_foreign_entry(fs::path const& store) {
    return StoreInspector(store).first_foreign();
  }
}  // namespace sluice::slide
