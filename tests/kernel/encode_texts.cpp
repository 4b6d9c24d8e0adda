// The kernel without Python, for processors that are only emulated.
//
// Usage: encode_texts IMAGE TEXTS, where the byte 0xFF ends each text. It prints the back end's
// name, and then two lines for each text: its ids, and their word numbers.
#include <fstream>
#include <iostream>
#include <iterator>

#include "engine/batch.h"

using namespace toksmith;

static std::vector<u8> read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::vector<u8> image = read_file(arguments[1]), data = read_file(arguments[2]);
  std::vector<Text> texts;
  for (auto start = data.begin(); start != data.end();) {
    const auto end = std::find(start, data.end(), 0xFF);
    texts.emplace_back(&*start, end - start, Encoding::kUtf8);
    start = end + 1;
  }

  const Image tables(image);
  const Engine engine(tables);
  const Request request{.add_special = false, .allowed = {.all = true}, .threads = 2};
  const Batch batch = encode_batch(engine, texts, request, Keep::kIds);
  std::ios::sync_with_stdio(false);
  std::cout << backend().name << '\n';
  for (size_t i = 0; i < texts.size(); ++i) {
    for (auto at = batch.bounds[i]; at < batch.bounds[i + 1]; ++at)
      std::cout << batch.ids[at] << ' ';
    std::cout << '\n';
    Buffer<Token> tokens;
    Engine::Lease(engine)->trace(texts[i], request, tokens);
    for (const Token& token : tokens) std::cout << token.word << ' ';
    std::cout << '\n';
  }
}
