// Finds all the matches in two passes, with one look-up in each for each character: backwards to
// learn what lies ahead, and then forwards. `_engine/patterns/automaton.py` explains the tables.
#include "patterns/matcher.h"

namespace toksmith {
namespace {

// One pass, which plainly is `out[i] = state = next(state, i)` for each character in turn.
//
// Each look-up would wait for the last, so several stretches are walked at once, each from a guess
// at its first state. Each is then walked again from the true state, until that meets the guessed
// path. Most do within a word, and at worst the pass takes twice as long.
template <std::ptrdiff_t kWay, class In, class Out>
struct Pass {
  static constexpr std::ptrdiff_t kLanes = 8;

  void run(std::ptrdiff_t count) const {
    std::ptrdiff_t done = 0;
    u32 state = 0;
    for (; count - done >= kLanes * 150; done += kLanes * 150) state = in_lanes<150>(state, done);
    for (; count - done >= kLanes * 18; done += kLanes * 18) state = in_lanes<18>(state, done);
    for (; done < count; ++done) state = take(state, done);
  }

  template <std::ptrdiff_t kLength>
  TOKSMITH_NOINLINE u32 in_lanes(u32 state, std::ptrdiff_t first) const {
    const Pass pass{table, in + kWay * first, joined + kWay * first, out + kWay * first};
    u32 states[kLanes] = {state};
    for (std::ptrdiff_t i = 0; i < kLength; ++i) {
      for (std::ptrdiff_t lane = 0; lane < kLanes; ++lane)
        states[lane] = pass.take(states[lane], i + lane * kLength);
    }
    for (std::ptrdiff_t start = kLength; start < kLanes * kLength; start += kLength) {
      state = pass.out[kWay * (start - 1)];
      for (std::ptrdiff_t i = start; i < start + kLength; ++i) {
        const u32 guess = pass.out[kWay * i];
        if ((state = pass.take(state, i)) == guess) break;
      }
    }
    return pass.out[kWay * (kLanes * kLength - 1)];
  }

  TOKSMITH_INLINE u32 take(u32 state, std::ptrdiff_t i) const {
    const size_t offset = size_t{in[kWay * i]} * (4 / sizeof(In));
    state = load<u32>(table + offset + (state & joined[kWay * i]));
    out[kWay * i] = static_cast<Out>(state);
    return state;
  }

  const u8* table;
  const In* in;  // symbols, or rows, which are offsets already
  const std::int8_t* joined;
  Out* out;
};

class Automaton final : public Matcher {
 public:
  explicit Automaton(const Image& image)
      : forward_(image.table<u8>("table").data()),
        backward_(forward_ + 4 * image.setting("states")) {}

  void match(Characters& text, const Poll&) const override {
    const auto count = static_cast<std::ptrdiff_t>(text.count);
    const std::int8_t* const joined = text.joined.data();
    u32* const rows = text.room_in(text.rows);
    u16* const states = text.room_in(text.states);
    Pass<-1, u8, u32>{backward_, text.symbols.data() + count - 1, joined + count, rows + count - 1}
        .run(count);
    Pass<1, u32, u16>{forward_, rows, joined, states}.run(count);
    states[count] = static_cast<u16>(load<u32>(forward_ + (states[count - 1] & ~3u)));
  }

 private:
  const u8 *forward_, *backward_;
};

}  // namespace

std::unique_ptr<Matcher> make_automaton(const Image& image) {
  return std::make_unique<Automaton>(image);
}

}  // namespace toksmith
