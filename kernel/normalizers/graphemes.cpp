#include "normalizers/graphemes.h"

#include "text/utf8.h"

namespace toksmith {
namespace {

enum Kind : u8 {
  kOther,
  kCr,
  kLf,
  kControl,
  kPrepend,
  kConsonant,
  kPictograph,
  kL,
  kV,
  kT,
  kLv,
  kLvt,
  kSpacingMark,  // from here on, those that attach to the character before them
  kZwj,
  kExtend,          // from here on, the standard's Extend
  kConjunctExtend,  // can stand inside an Indic conjunct
  kLinker,
};

// How far a cluster's end has come in the rules that look back past one character.
enum Chain : u8 { kNone, kEmoji, kJoinedEmoji, kConjunct, kLinkedConjunct, kHalfFlag };

// Regional indicators are kOther in the table. Each two make a flag.
bool is_indicator(char32_t code) { return code - 0x1F1E6 < 26; }

Chain extended(Chain chain, Kind next) {
  if (next == kPictograph) return kEmoji;
  if (next == kConsonant) return kConjunct;
  if (chain == kEmoji && next >= kZwj) return next == kZwj ? kJoinedEmoji : chain;
  if (chain == kConjunct || chain == kLinkedConjunct) {
    if (next == kLinker) return kLinkedConjunct;
    if (next == kConjunctExtend || next == kZwj) return chain;
  }
  return kNone;
}

bool is_control(Kind kind) { return kind >= kCr && kind <= kControl; }

bool joins(Kind left, Kind right, Chain chain) {
  if (is_control(left) || is_control(right)) return left == kCr && right == kLf;
  if (left == kPrepend || right >= kSpacingMark) return true;
  if (right == kPictograph) return chain == kJoinedEmoji;
  if (right == kConsonant) return chain == kLinkedConjunct;
  if (left == kL) return right == kL || right == kV || right == kLv || right == kLvt;
  if (left == kV || left == kLv) return right == kV || right == kT;
  return (left == kT || left == kLvt) && right == kT;
}

}  // namespace

Graphemes::Cluster Graphemes::start(char32_t code) const {
  const Kind kind{kinds_[code]};
  return {kind, is_indicator(code) ? kHalfFlag : extended(kNone, kind)};
}

bool Graphemes::extend(Cluster& cluster, char32_t code) const {
  const Kind kind{kinds_[code]};
  const Chain chain{cluster.chain};
  if (is_indicator(code) && chain == kHalfFlag) {
    cluster = {kind, kNone};
    return true;
  }
  if (!joins(Kind{cluster.last_kind}, kind, chain)) return false;
  cluster = {kind, is_indicator(code) ? kHalfFlag : extended(chain, kind)};
  return true;
}

bool Graphemes::always_part(char32_t left_code, char32_t right_code) const {
  const Kind left{kinds_[left_code]}, right{kinds_[right_code]};
  const bool may_chain = (left >= kZwj && (right == kPictograph || right == kConsonant)) ||
                         (is_indicator(left_code) && is_indicator(right_code));
  return !may_chain && !joins(left, right, kNone);
}

bool Graphemes::always_part(Bytes text, size_t at) const {
  return always_part(character_before(text, at).code, character_at(text, at).code);
}

size_t Graphemes::end(Bytes text, size_t at) const {
  Character character = character_at(text, at);
  Cluster cluster = start(character.code);
  while ((at += character.size) < text.size()) {
    character = character_at(text, at);
    if (!extend(cluster, character.code)) break;
  }
  return at;
}

}  // namespace toksmith
