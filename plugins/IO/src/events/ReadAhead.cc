#include "plugins/IO/src/events/ReadAhead.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::io {
  namespace {
    using Lock = std::unique_lock<std::mutex>;

    constexpr std::size_t blocks_per_thread = 8;
    /// Also bounds the open files, well below the usual limit of 1,024.
    constexpr std::size_t most_blocks_ahead = 256;

    /// A file that is being read. One thread at a time cuts it, while others parse what was cut before.
    struct Input {
      enum class Phase : std::uint8_t { ready, cutting, quiet, awaiting_turn, finished };

      FileSlice const* slice = nullptr;
      std::shared_ptr<InputFile> opened;
      std::unique_ptr<FileCutter> cutter;
      Phase phase = Phase::ready;
      std::deque<std::shared_ptr<Block const>> blocks;  ///< Null while being parsed.
      std::size_t weight = 1;                           ///< Of each.
    };

    std::shared_ptr<Block const> parse(FileCutter::Stretch stretch) {
      try {
        return std::exchange(stretch.parse, nullptr)();
      } catch (...) {
        return last_stretch(std::current_exception()).parse();
      }
    }
  }  // namespace

  class ReadAhead::State : public std::enable_shared_from_this<State> {
   public:
    State(std::vector<FileSlice> slices, CutRules rules, std::shared_ptr<InputFile> first_file)
        : slices_(std::move(slices)), rules_(std::move(rules)), first_file_(std::move(first_file)) {}

    std::shared_ptr<Block const> next(Deadline deadline) {
      Lock lock(mutex_);
      threads_ = static_cast<std::size_t>(thread_count());
      while (inputs_.empty() || inputs_.front().blocks.empty() || !inputs_.front().blocks.front()) {
        if (auto* const input = find_work()) {
          work_on(*input, lock);
        } else if (inputs_.front().blocks.empty() && inputs_.front().phase == Input::Phase::quiet) {
          if (!wait_for_pipe(inputs_.front(), deadline, lock)) return nullptr;
        } else {
          progress_.wait(lock);  // A running thread has the block, and needs nothing more to finish it.
        }
      }
      return take_block();
    }

    void stop() {
      Lock lock(mutex_);
      stopped_ = true;
      progress_.wait(lock, [this] { return working_ == 0; });
      inputs_.clear();
    }

   private:
    std::shared_ptr<Block const> take_block() {
      auto block = std::move(inputs_.front().blocks.front());
      inputs_.front().blocks.pop_front();
      blocks_ahead_ -= inputs_.front().weight;
      if (block->last && inputs_.front().phase == Input::Phase::finished && inputs_.front().blocks.empty()) {
        inputs_.pop_front();
      }
      if (!inputs_.empty() &&
          (inputs_.front().phase == Input::Phase::quiet || inputs_.front().phase == Input::Phase::awaiting_turn)) {
        inputs_.front().phase = Input::Phase::ready;
      }
      recruit();
      return block;
    }

    bool wait_for_pipe(Input& input, Deadline deadline, Lock& lock) {
      lock.unlock();
      bool const readable = input.cutter->wait(deadline);
      lock.lock();
      input.phase = Input::Phase::ready;
      return readable;
    }

    /// Whether several large blocks are parsed and next in turn. Reading is then not what the job waits for, and more
    /// of them would only take memory.
    bool has_enough_waiting() const {
      auto missing = std::max<std::size_t>(threads_ / 4, 2);
      for (auto const& input : inputs_) {
        for (auto const& block : input.blocks) {
          if (!block || input.weight < blocks_per_thread) return false;
          if (--missing == 0) return true;
        }
        if (input.phase != Input::Phase::finished) return false;
      }
      return false;
    }

    /// The earliest file that a block may be cut from now. Later files never crowd out the first.
    Input* find_work() {
      auto const window = threads_ == 1 ? 1 : std::min(blocks_per_thread * threads_, most_blocks_ahead);
      if (stopped_ || has_enough_waiting()) return nullptr;
      if (!inputs_.empty() && inputs_.front().phase == Input::Phase::ready &&
          inputs_.front().blocks.size() * inputs_.front().weight < window) {
        return &inputs_.front();
      }
      if (blocks_ahead_ >= window) return nullptr;
      if (auto const ready = std::ranges::find(inputs_, Input::Phase::ready, &Input::phase); ready != inputs_.end()) {
        return &*ready;
      }
      if (started_ == slices_.size() || inputs_.size() >= window) return nullptr;
      inputs_.emplace_back().slice = &slices_[started_++];
      if (inputs_.back().slice->input == 0) inputs_.back().opened = std::move(first_file_);
      return &inputs_.back();
    }

    /// Asks for one more thread if there is work for it. That thread asks for the next.
    void recruit() {
      if (recruiting_ || helpers_ + 1 >= threads_ || find_work() == nullptr) return;
      enqueue([state = shared_from_this()] { state->help(); });
      recruiting_ = true;
    }

    void help() {
      Lock lock(mutex_);
      recruiting_ = false;
      ++helpers_;
      while (auto* const input = find_work()) work_on(*input, lock);
      --helpers_;
    }

    /// Cuts one block and parses it, both without the lock.
    void work_on(Input& input, Lock& lock) {
      bool const is_first = &input == &inputs_.front();
      input.phase = Input::Phase::cutting;
      ++working_;
      recruit();
      lock.unlock();
      auto stretch = cut(input, is_first);
      lock.lock();
      if (stretch) {
        input.phase = stretch->last ? Input::Phase::finished : Input::Phase::ready;
        auto& place = input.blocks.emplace_back();
        if (input.blocks.size() == 1) input.weight = stretch->weight;
        blocks_ahead_ += input.weight;
        recruit();
        progress_.notify_all();
        lock.unlock();
        auto block = parse(std::move(*stretch));
        lock.lock();
        place = std::move(block);
      } else if (input.cutter) {
        input.phase = Input::Phase::quiet;
      } else {
        input.phase = &input == &inputs_.front() ? Input::Phase::ready : Input::Phase::awaiting_turn;
      }
      --working_;
      progress_.notify_all();
    }

    std::optional<FileCutter::Stretch> cut(Input& input, bool is_first) const {
      std::optional<FileCutter::Stretch> stretch;
      try {
        if (auto const& slice = *input.slice; !input.cutter) {
          // Bytes taken from a pipe are lost to others, so a pipe is not touched before its turn.
          if (!is_first && is_pipe(slice.path)) return std::nullopt;
          input.cutter = cut_file(slice, rules_, std::move(input.opened));
        }
        stretch = input.cutter->next();
      } catch (...) {
        stretch = last_stretch(std::current_exception());
      }
      if (stretch && stretch->last) input.cutter.reset();
      return stretch;
    }

    std::vector<FileSlice> slices_;
    CutRules rules_;
    std::shared_ptr<InputFile> first_file_;

    std::mutex mutex_;
    std::condition_variable progress_;
    std::deque<Input> inputs_;
    std::size_t started_ = 0;
    std::size_t blocks_ahead_ = 0;
    std::size_t threads_ = 1;
    std::size_t helpers_ = 0;
    std::size_t working_ = 0;
    bool recruiting_ = false;
    bool stopped_ = false;
  };

  ReadAhead::ReadAhead(std::vector<FileSlice> slices, CutRules rules, std::shared_ptr<InputFile> first_file)
      : state_(std::make_shared<State>(std::move(slices), std::move(rules), std::move(first_file))) {}

  ReadAhead::~ReadAhead() { state_->stop(); }

  std::shared_ptr<Block const> ReadAhead::next(Deadline deadline) { return state_->next(deadline); }
}  // namespace sluice::io
