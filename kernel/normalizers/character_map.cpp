#include "normalizers/character_map.h"

#include "text/flagged.h"

namespace toksmith {

CharacterMap::CharacterMap(const Image& image)
    : ascii_(image.table<u8>("ascii")),
      actions_(image, "actions"),
      replaced_(image.within("replaced")) {}

// One byte for another moves nothing, so the alignment need not know of it.
Bytes CharacterMap::rewrite(Bytes text, Buffer<u8>& scratch, Alignment* alignment) const {
  Flagged changing(actions_, text);
  for (size_t done = 0;;) {
    const size_t at = changing.next(done);
    if (at > done) {
      u8* const out = scratch.room_for(at - done + 64);
      backend().translate(text.subspan(done), at - done, ascii_.data(), out);
      scratch.end_at(out + (at - done));
    }
    if (at == text.size()) return scratch;

    const Character character = character_at(text, at);
    const size_t start = scratch.size();
    const u8 action = actions_[character.code];
    if (action == kSpace) {
      u8* end = scratch.room_for(6);
      *end++ = ' ';
      end = write_utf8(character.code, end);
      *end++ = ' ';
      scratch.end_at(end);
    } else if (action == kReplace) {
      scratch.append(replaced_[character.code]);
    }
    done = at + character.size;
    if (alignment) alignment->replaced({at, done}, {start, scratch.size()});
  }
}

}  // namespace toksmith
