#include "normalizers/character_map.h"

#include "text/utf8.h"

namespace toksmith {

CharacterMap::CharacterMap(const Image& image)
    : plain_(image.table<u8>("plain")),
      actions_(image, "actions"),
      replaced_(image.within("replaced")) {}

Bytes CharacterMap::rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const {
  for (size_t at = 0; (at = map_plain(text, at, scratch)) < text.size();) {
    const Character character = character_at(text, at);
    const Range original{at, at + character.size};
    const size_t start = scratch.size();
    const u8 action = actions_[character.code];
    if (action == kKeep) {
      scratch.append(slice(text, original));
    } else if (action == kSpace) {
      scratch.push_back(' ');
      scratch.append(slice(text, original));
      scratch.push_back(' ');
    } else if (action == kReplace) {
      scratch.append(replaced_[character.code]);
    }
    if (alignment && action != kKeep) alignment->replaced(original, {start, scratch.size()});
    at = original.end;
  }
  return scratch;
}

// One byte for another moves nothing, so the alignment need not know. Returns where it stopped.
size_t CharacterMap::map_plain(Bytes text, size_t at, Buffer<u8>& out) const {
  const u8* const plain = plain_.data();
  u8* end = out.room_for(text.size() - at);
  for (; at < text.size() && plain[text[at]] != kNotPlain; ++at) *end++ = plain[text[at]];
  out.end_at(end);
  return at;
}

}  // namespace toksmith
