// Turns words into tokens: from one thread's cache where it can, and else by the pipeline's tail.
#pragma once

#include "engine/tail.h"
#include "engine/word_cache.h"

namespace toksmith {

class WordEncoder {
 public:
  WordEncoder(const Pipeline& pipeline, Tail::Form form) : tail_(pipeline, form) {}

  // Says how much text is coming, so that the cache needn't grow in steps.
  void expect(size_t bytes) { cache_.make_room(bytes); }

  // The words that are added from now on go to `out`, and are all there after `finish`. In between,
  // the caller may append to it as well.
  void start(const Request& request, Buffer<u32>& out);
  void add(const Words& words);
  void add(Bytes word);
  void finish();

  // By `finish` at latest, `size` is how many numbers the output has up to here.
  void note_size(size_t& size);

  void recycle();

 private:
  // The place in the output of a word that the cache lacked, and its index among those.
  struct Gap {
    size_t place, word;
  };

  // A size to be noted, and how many gaps came before it.
  struct Note {
    size_t* size;
    size_t gaps;
  };

  struct NewWord {
    ShortBytes key;
    Range text;  // in `new_text_`
  };

  void add_group(const Words& words, Range group);
  void add_rare(WordCache::Entry* home, const ShortBytes& key, Bytes word);
  void put_off(const ShortBytes& key, Bytes word);
  void add_uncached(Bytes word);

  Tail tail_;
  WordCache cache_;
  const Request* request_ = nullptr;
  Buffer<u32>* out_ = nullptr;
  Buffer<Gap> gaps_;
  Buffer<Note> notes_;
  Buffer<NewWord> new_words_;
  Buffer<u8> new_text_;
  Buffer<WordTask> tasks_;
  Buffer<u32> late_;
  u16 recent_words_[4096] = {};  // indexes of new words by hash; only hints
};

}  // namespace toksmith
