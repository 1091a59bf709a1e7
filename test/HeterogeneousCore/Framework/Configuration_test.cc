#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Catch.h"
#include "test/support/TestJob.h"

using namespace sluice;

namespace {
  /// The text starts on line 3.
  detail::Configuration with_modules(std::string const& modules) {
    return detail::Configuration::from_text("source.type = 'ListSource'\n[modules]\n" + modules, "a.toml");
  }

  std::string refusal(detail::Configuration const& configuration) {
    try {
      detail::check_job(configuration);
    } catch (ConfigError const& error) {
      return error.what();
    }
    return "accepted";
  }

  std::string refusal(std::string const& modules) { return refusal(with_modules(modules)); }
}  // namespace

TEST_CASE("a mistake is refused with its file, its line and the nearest valid name") {
  CHECK(refusal("a = {type = 'Add', input = 'sorce'}") ==
        "a.toml:3: module 'a' reads 'sorce', which no module makes; did you mean 'source'?");
  CHECK(refusal("[modules.a]\ntype = 'Add'\ninput = 'source'\namont = 2") ==
        "a.toml:6: module 'a' has no key 'amont'; did you mean 'amount'?");
  CHECK(refusal("a.type = 'add'") == "a.toml:3: module 'a': there is no module type 'add'; did you mean 'Add'?");
  CHECK(refusal("[modules.a]\ntype = 'Add'\ninput = 'source'\namount = 0") ==
        "a.toml:6: module 'a': amount is 0; it must not be 0");
  CHECK_THROWS_WITH(with_modules("[jobs]"), "a.toml:3: unknown table 'jobs'; did you mean 'job'?");
  CHECK_THROWS_WITH(with_modules("a = 3"), mentions("a.toml:3: 'modules.a' must be a table"));
  CHECK_THROWS_WITH(with_modules("\na = {"), mentions("a.toml:4: this is not valid TOML"));
}

TEST_CASE("a value of the wrong type is refused") {
  auto const value = GENERATE(as<std::string>{}, "'two'", "2.5", "true", "[2]", "3000000000", "{}", "nan");
  CHECK_THAT(refusal("a = {type = 'Add', input = 'source', amount = " + value + "}"),
             mentions("a.toml:3: module 'a': amount must be a whole number"));
}

TEST_CASE("modules that do not fit together are refused") {
  CHECK_THAT(refusal("a.type = 'Add'"), mentions("module 'a' needs the key 'input'"));
  CHECK_THAT(refusal("a.input = 'source'"), mentions("[modules.a] needs a type"));
  CHECK_THAT(refusal("a.type = 'ListSource'"), mentions("belongs under [source]"));
  CHECK_THAT(refusal("source = {type = 'Add', input = 'source'}"), mentions("cannot be named 'source'"));
  CHECK_THAT(
      refusal("c = {type = 'Add', input = 'a'}\na = {type = 'Add', input = 'b'}\nb = {type = 'Add', input = 'a'}"),
      mentions("a.toml:4: the modules form a cycle: 'a' reads 'b' reads 'a'"));
  CHECK_THAT(refusal("a = {type = 'ReverseOnHost', input = 'source'}\nb = {type = 'Add', input = 'a'}"),
             mentions("makes several products; name one, such as 'a.reversed'"));

  std::string const add = "a = {type = 'Add', input = 'source'}\n";
  CHECK_THAT(refusal(add + "b = {type = 'Clue', hits = 'a', dc = 1, rhoc = 1}"),
             mentions("needs a column 'x', which 'a' lacks"));
  CHECK_THAT(refusal(add + "b = {type = 'ChainStep', input = 'a'}"),
             mentions("'value' as float32, but 'a' has it as int32"));
  CHECK_THAT(refusal(add + "b = {type = 'Collect', inputs = ['a'], columns = ['valeu']}"),
             mentions("did you mean 'value'?"));
  CHECK_THAT(refusal(add + "b = {type = 'Widen', input = 'a'}\nc = {type = 'Collect', inputs = ['a', 'b']}"),
             mentions("two of its inputs have a column 'value'"));
}

TEST_CASE("inputs decide the order, and host readers go last") {
  std::string order;
  for (auto const& module : detail::check_job(with_modules(R"(
      out = {type = 'Collect', inputs = ['first']}
      also = {type = 'Collect', inputs = ['second']}
      second = {type = 'Add', input = 'first'}
      first = {type = 'Add', input = 'source'})"))
                                .modules) {
    order += module.name + " ";
  }
  CHECK(order == "source first second out also ");
}

TEST_CASE("on the command line text needs no quotes, and a list no brackets") {
  auto const after_setting = [](char const* key, char const* value) {
    auto configuration = with_modules("a = {type = 'Add', input = 'source'}");
    configuration.set(key, value, "--set");
    return refusal(configuration);
  };
  CHECK_THAT(after_setting("modules.a.input", "007"), mentions("reads '007'"));
  CHECK_THAT(after_setting("modules.a.input", "my file#2"), mentions("reads 'my file#2'"));
  CHECK_THAT(after_setting("modules.a.input", "\"quoted\""), mentions("reads 'quoted'"));
  CHECK_THAT(after_setting("modules.a.amount", "3#4"), mentions("not '3#4'"));
  CHECK_THAT(after_setting("job.devices", "0,-1"), mentions("devices is [0, -1]"));
  CHECK_THAT(after_setting("job.devices", "[-2]"), mentions("devices is [-2]"));
  CHECK(after_setting("job.events", "1e6") == "accepted");
  CHECK_THROWS_WITH(after_setting("modules.b.amount", "1"), mentions("no module 'b'; did you mean 'a'?"));
  CHECK_THROWS_WITH(after_setting("amount", "1"), mentions("modules.NAME.KEY"));
}
