#include <sys/stat.h>

#include <random>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/plugins/IO/Scratch.h"
#include "test/support/Catch.h"

using namespace sluice;
using detail::Configuration;

namespace {
  struct Files : io::test::Scratch {
    Configuration load(std::string const& text) const { return Configuration::from_file(write("top.toml", text)); }

    /// Without the scratch folder's name.
    std::string refusal(std::string const& text) const {
      try {
        detail::check_job(load(text));
      } catch (ConfigError const& error) {
        std::string message = error.what();
        while (message.find(path("")) != std::string::npos) message.erase(message.find(path("")), path("").size());
        return message;
      }
      return "accepted";
    }
  };

  using NumbersByName = std::map<std::string, std::int64_t>;

  NumbersByName numbers_of(detail::Section const& section) {
    NumbersByName numbers;
    for (auto const& [key, setting] : section.settings) {
      if (auto const* const number = std::get_if<std::int64_t>(&setting.value)) numbers[key] = *number;
    }
    return numbers;
  }
}  // namespace

TEST_CASE("later includes override earlier ones key by key, and the including file wins") {
  Files const files;
  std::mt19937 random(GENERATE(range(0, 20)));
  NumbersByName expected;
  // Files are numbered in the order in which they should apply, and each sets its keys to its number.
  int made = 0;
  auto const make_tree = [&](auto const& self, int depth) -> std::string {
    std::string text = "include = [";
    for (auto children = random() % (depth + 1); children > 0; --children) text += "'" + self(self, depth - 1) + "',";
    text += "]\n";
    ++made;
    for (char const* const key : {"a", "b", "c", "d"}) {
      if (random() % 3 != 0) continue;
      text += fmt::format("job.{0} = {1}\nsource.{0} = {1}\nmodules.m.{0} = {1}\n", key, made);
      expected[key] = made;
    }
    return files.write(fmt::format("{}.toml", made), text + "modules.m.type = 'Same'");
  };
  auto const configuration = Configuration::from_file(make_tree(make_tree, 4));
  REQUIRE(configuration.modules.size() == 1);
  CHECK(numbers_of(configuration.job) == expected);
  CHECK(numbers_of(configuration.source) == expected);
  CHECK(numbers_of(configuration.modules[0]) == expected);
  CHECK(std::ssize(configuration.included_files) == made - 1);
}

TEST_CASE("over an include, another type starts a module afresh and in its old place") {
  Files const files;
  files.write("base.toml", "source = {type = 'S', s = 1}\n[modules]\nz = {type = 'A', x = 1}\ny = {type = 'A', x = 2}");
  auto const configuration =
      files.load("include = 'base.toml'\nsource.type = 'T'\n[modules]\nn.x = 3\ny.type = 'A'\nz = {type = 'B', w = 4}");
  CHECK(numbers_of(configuration.source).empty());
  REQUIRE(configuration.modules.size() == 3);
  CHECK(numbers_of(configuration.modules[0]) == NumbersByName{{"w", 4}});
  CHECK(configuration.modules[0].origin == files.path("top.toml:6"));
  CHECK(numbers_of(configuration.modules[1]) == NumbersByName{{"x", 2}});
  CHECK(configuration.modules[1].origin == files.path("base.toml:4"));
  CHECK(configuration.modules[2].name == "n");
}

TEST_CASE("in a diamond of includes, the shared base undoes neither side") {
  Files const files;
  files.write("base.toml", "job = {a = 1, b = 1, c = 1}");
  files.write("left.toml", "include = 'base.toml'\njob.a = 2");
  files.write("right.toml", "include = './base.toml'\njob.b = 3");
  CHECK(numbers_of(files.load("include = ['left.toml', 'right.toml']").job) ==
        NumbersByName{{"a", 2}, {"b", 3}, {"c", 1}});
}

TEST_CASE("what an included file sets keeps its file, line and folder") {
  Files const files;
  std::filesystem::create_directory(files.path("sub"));
  files.write("sub/source.toml", "source.type = 'ListSource'");
  files.write("sub/base.toml", "include = 'source.toml'\n[modules.a]\ntype = 'Add'\ninput = 'source'\namount = 0");
  CHECK(files.refusal("include = 'sub/base.toml'") == "sub/base.toml:5: module 'a': amount is 0; it must not be 0");
  CHECK(files.refusal("include = 'sub/base.toml'\nmodules.a.amount = 1") == "accepted");
  CHECK_THAT(files.refusal("include = 'sub/base.toml'\nmodules.a.amont = 1"),
             mentions("top.toml:2: module 'a' has no"));
  files.write("sub/plugins.toml", "job.plugins = ['none.so']");
  CHECK_THAT(files.refusal("include = 'sub/plugins.toml'"), mentions("cannot load the plugin 'sub/none.so'"));
  files.write("sub/broken.toml", "\n\n[job");
  CHECK_THAT(files.refusal("include = 'sub/broken.toml'"), mentions("sub/broken.toml:3: this is not valid TOML"));
}

TEST_CASE("an include that cannot be followed is refused at its line") {
  Files const files;
  CHECK(files.refusal("include = [\n'none.toml']") ==
        "top.toml:2: cannot read the configuration 'none.toml': No such file or directory");
  CHECK(files.refusal("include = '.'") == "top.toml:1: the configuration '.' is a folder");
  for (std::string const value : {"3", "''", "[['a']]", "{}", R"("a\u0000")"}) {
    CHECK(files.refusal("include = " + value) == "top.toml:1: include must be the path of a file, or a list of them");
  }
  CHECK_THAT(files.refusal("includes = 'a'"), mentions("did you mean 'include'?"));
  REQUIRE(::mkfifo(files.path("pipe").c_str(), 0600) == 0);
  CHECK(files.refusal("include = 'pipe'") == "top.toml:1: cannot include 'pipe': it is not a plain file");

  files.write("a.toml", "include = 'b.toml'");
  files.write("b.toml", "\ninclude = 'link.toml'");
  std::filesystem::create_symlink("a.toml", files.path("link.toml"));
  CHECK(files.refusal("include = 'a.toml'") ==
        "b.toml:2: the includes form a cycle: 'a.toml' includes 'b.toml' includes 'link.toml'");
}

TEST_CASE("includes past the limits of depth, number and size are refused") {
  Files const files;
  // Followed at each mention, these would be 2^32 files.
  for (int level = 0; level < 32; ++level) {
    files.write(fmt::format("{}.toml", level), fmt::format("include = ['{0}.toml', '{0}.toml']", level + 1));
  }
  files.write("32.toml", "source.type = 'ListSource'");
  CHECK(files.refusal("include = '1.toml'") == "accepted");
  CHECK(files.refusal("include = '0.toml'") == "31.toml:1: includes may be nested at most 32 deep");

  std::string many = "include = [";
  for (int i = 0; i < 1000; ++i) many += "'32.toml',";
  CHECK(files.refusal(many + "]") == "accepted");
  CHECK_THAT(files.refusal(many + "'32.toml']"), mentions("at most 1000 includes"));

  std::filesystem::resize_file(files.write("large.toml", ""), 16 << 20);
  CHECK_THAT(files.refusal("include = 'large.toml'"), mentions("top.toml:1: 'large.toml' is too large"));
}
