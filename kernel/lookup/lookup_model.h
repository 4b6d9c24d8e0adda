// What the models that look pieces up in a trie have in common.
//
// The compiler limits the length of a piece, so a search from each place in a word is linear.
#pragma once

#include "lookup/writer.h"

namespace toksmith {

class LookupModel : public Model {
 public:
  explicit LookupModel(const Image& image) : vocabulary_(image) {}

  void segment(Bytes word, const Segmenting& how, std::vector<Piece>& out) const final;
  void encode(std::span<WordTask> tasks, Buffer<Id>& out, const Poll& poll) const override;

 protected:
  // Adds each part of the word to `out`, in order.
  virtual void cut(Bytes word, Writer& out) const = 0;

  const Vocabulary vocabulary_;

 private:
  void write(Bytes word, Writer& out) const;
};

}  // namespace toksmith
