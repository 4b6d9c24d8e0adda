// A rule that turns one word into ids. A word is never empty, and it is valid UTF-8 unless the
// model takes bytes. Its ids depend on nothing but its own bytes, so they can be cached.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/image.h"
#include "base/poll.h"
#include "base/random.h"
#include "base/short_bytes.h"
#include "simd/words.h"

namespace toksmith {

// A token, and the part of its word that it stands for, which is not empty.
struct Piece {
  Id id;
  Range range;
};

// A word to encode, and afterwards where its ids are in the output.
struct WordTask {
  Bytes word;
  Range ids = {};
  bool lasts = true;    // whether it has those ids under any request
  ShortBytes key = {};  // the word's, if the caller has it at hand
};

// One of the ways to segment a text.
struct Segmentation {
  std::vector<Id> ids;
  double score = 0;
};

// How to segment a word.
struct Segmenting {
  const Poll& poll;

  // If set, the pieces for which it holds are taken to be absent, where the word can be spelled
  // without them or there is an unknown id.
  std::function<bool(Id)> banned = {};

  // If set, the result is drawn at random: `strength` is BPE's dropout, or Unigram's alpha.
  Random* random = nullptr;
  double strength = 0;

  bool allows(Id id) const { return !banned || !banned(id); }
};

class Drafter;

class Model {
 public:
  virtual ~Model() = default;

  // Appends a word's tokens. The call below is a shortcut for this one.
  virtual void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const = 0;

  // Appends each word's ids, in any order, and notes in its task where they are.
  virtual void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const;

  // Up to `count` of a word's segmentations, the best first, if the model gives them scores.
  virtual std::vector<Segmentation> best(Bytes, const Segmenting&, size_t /*count*/) const {
    throw BadArgument("only a Unigram model ranks segmentations");
  }

  // If there is one, the word cache holds its drafts, and `encode` takes only whole words.
  virtual const Drafter* drafter() const { return nullptr; }

  // Whether each character has its ids whatever is around it.
  virtual bool never_joins() const { return false; }
};

std::unique_ptr<Model> make_model(const Image& image);

// Each family's own; null if the image's kind is not of that family.
std::unique_ptr<Model> make_bpe_model(const Image& image);
std::unique_ptr<Model> make_lookup_model(const Image& image);

}  // namespace toksmith
