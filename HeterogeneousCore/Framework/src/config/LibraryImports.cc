#include "HeterogeneousCore/Framework/src/config/LibraryImports.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace sluice::detail {
  namespace {
    link_map const* loaded_object_at(void const* address) {
      Dl_info info;
      void* map = nullptr;
      return ::dladdr1(address, &info, &map, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map const*>(map) : nullptr;
    }

    link_map const* loaded_object_named(char const* name) {
      std::unique_ptr<void, int (*)(void*)> const handle(::dlopen(name, RTLD_LAZY | RTLD_NOLOAD), ::dlclose);
      link_map const* map = nullptr;
      if (handle) ::dlinfo(handle.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map));
      return map;
    }

    /// The names of all that an object imports, exports and links. Stripping leaves them, since the loader needs them.
    std::string_view dynamic_strings(link_map const& object) {
      ElfW(Addr) start = 0;
      std::size_t size = 0;
      for (auto const* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_STRTAB) start = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
      }
      // Not every loader relocates this entry in place.
      if (start < object.l_addr) start += object.l_addr;
      return {reinterpret_cast<char const*>(start), size};
    }
  }  // namespace

  bool may_call_core(void const* address, std::initializer_list<std::string_view> functions) {
    auto const* const core = loaded_object_at(reinterpret_cast<void const*>(&loaded_object_at));
    std::vector objects{loaded_object_at(address)};
    if (objects.front() == core) return true;
    for (std::size_t next = 0; next < objects.size(); ++next) {
      if (!objects[next]) return true;
      auto const strings = dynamic_strings(*objects[next]);
      if (std::ranges::any_of(functions, [&](auto name) { return strings.find(name) != std::string_view::npos; }))
        return true;
      for (auto const* entry = objects[next]->l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag != DT_NEEDED) continue;
        auto const* const linked = loaded_object_named(&strings[entry->d_un.d_val]);
        if (linked != core && std::ranges::count(objects, linked) == 0) objects.push_back(linked);
      }
    }
    return false;
  }
}  // namespace sluice::detail
