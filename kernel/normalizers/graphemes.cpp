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

// How far a cluster's end has come in the two rules that look back past one character.
enum class Chain { kNone, kEmoji, kJoinedEmoji, kConjunct, kLinkedConjunct };

Chain extended(Chain chain, Kind next) {
  if (next == kPictograph) return Chain::kEmoji;
  if (next == kConsonant) return Chain::kConjunct;
  if (chain == Chain::kEmoji && next >= kZwj) return next == kZwj ? Chain::kJoinedEmoji : chain;
  if (chain == Chain::kConjunct || chain == Chain::kLinkedConjunct) {
    if (next == kLinker) return Chain::kLinkedConjunct;
    if (next == kConjunctExtend || next == kZwj) return chain;
  }
  return Chain::kNone;
}

bool is_control(Kind kind) { return kind >= kCr && kind <= kControl; }

bool joins(Kind left, Kind right, Chain chain) {
  if (is_control(left) || is_control(right)) return left == kCr && right == kLf;
  if (left == kPrepend || right >= kSpacingMark) return true;
  if (right == kPictograph) return chain == Chain::kJoinedEmoji;
  if (right == kConsonant) return chain == Chain::kLinkedConjunct;
  if (left == kL) return right == kL || right == kV || right == kLv || right == kLvt;
  if (left == kV || left == kLv) return right == kV || right == kT;
  return (left == kT || left == kLvt) && right == kT;
}

}  // namespace

size_t Graphemes::end(Bytes text, size_t at) const {
  const size_t start = at;
  Kind left = kOther;
  for (Chain chain = Chain::kNone; at < text.size(); chain = extended(chain, left)) {
    const Character character = character_at(text, at);
    const Kind right{kinds_[character.code]};
    if (at > start && !joins(left, right, chain)) break;
    left = right;
    at += character.size;
  }
  return at;
}

bool Graphemes::always_part(Bytes text, size_t at) const {
  const Kind left{kinds_[character_before(text, at).code]},
      right{kinds_[character_at(text, at).code]};
  const bool may_chain = left >= kZwj && (right == kPictograph || right == kConsonant);
  return !may_chain && !joins(left, right, Chain::kNone);
}

}  // namespace toksmith
