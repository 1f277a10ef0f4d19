#include "compiler/pipeline/arguments.h"

#include <algorithm>

#include "compiler/lowering/math/random.h"
#include "compiler/pipeline/given_inputs.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "support/parallel.h"

namespace reprokit {
namespace {

using namespace prims;

// Below this, a kernel takes longer to compile than the host takes to do its work.
constexpr int64_t kElementsWorthAKernel = 1 << 18;

// InputRecipe's formula. The recipe is read from memory, so that inputs of one size share a kernel.
Value generated(Builder& builder, const TensorType& type, const InputRecipe& recipe) {
  const Value integers = builder.constant(Tensor::fromIntegers(
      {DType::U64, {3}},
      {static_cast<int64_t>(recipe.key), recipe.lowest, static_cast<int64_t>(recipe.count)}));
  const Value bits = math::splitmix64(selectIndex(integers, 0, 0), {type.elements()});
  if (!isFloat(type.dtype))
    return convert(selectIndex(integers, 0, 1) + bits % selectIndex(integers, 0, 2), type.dtype);

  const Value reals = builder.constant(Tensor::fromReals({DType::F32, {2}}, {recipe.step, recipe.mean}));
  const auto field = [&](int shift) { return convert(shiftRightLogical(bits, shift), DType::I32) & 0xffff; };
  const Value bell = convert(field(0) + field(16) + field(32) + field(48) - 131070, DType::F32);
  return convert(bell * selectIndex(reals, 0, 0) + selectIndex(reals, 0, 1), type.dtype);
}

}  // namespace

Arguments::Arguments(const LoweredGraph& lowered, const std::vector<Tensor>& given,
                     const std::string& givenName, uint64_t seed, const std::map<int, Tensor>& chosen)
    : types_(lowered.function.typesOf(lowered.function.parameters)), tensors_(types_.size()) {
  requireInputsFit(given, givenName, lowered.inputs, lowered.inputCount);
  for (size_t i = 0; i < types_.size(); ++i) {
    const int position = lowered.inputs[i].position;
    if (position >= 0 && position < std::ssize(given) && given[position].defined()) {
      tensors_[i] = given[position].reinterpreted(types_[i]);
      continue;
    }
    ++generatedCount_;
    if (chosen.contains(position)) tensors_[i] = chosen.at(position);
  }
  if (generatedCount_ > 0) recipes_ = planInputs(lowered.function, seed);
}

double Arguments::bytes() const {
  double total = 0;
  for (const TensorType& type : types_) total += static_cast<double>(type.bytes());
  return total;
}

void Arguments::generateOnHost(const std::vector<size_t>& skipped) {
  std::vector<size_t> small;
  for (size_t i = 0; i < types_.size(); ++i) {
    if (tensors_[i].defined() || std::ranges::binary_search(skipped, i)) continue;
    // A large one is shared out among the cores by itself.
    if (types_[i].elements() >= kElementsWorthAKernel)
      tensors_[i] = generateInput(types_[i], recipes_[i]);
    else
      small.push_back(i);
  }
  parallelFor(std::ssize(small),
              [&](int64_t k) { tensors_[small[k]] = generateInput(types_[small[k]], recipes_[small[k]]); });
}

const std::vector<Tensor>& Arguments::onHost() {
  generateOnHost({});
  return tensors_;
}

void Arguments::generateLargeOnesOn(runtime::Device& device) {
  Builder builder;
  Values results;
  for (size_t i = 0; i < types_.size(); ++i) {
    if (tensors_[i].defined() || types_[i].elements() < kElementsWorthAKernel ||
        types_[i].dtype == DType::Bool)
      continue;
    madeOnDevice_.push_back(i);
    results.push_back(generated(builder, types_[i], recipes_[i]));
  }
  if (results.empty()) return;
  generator_ = std::make_unique<runtime::Executable>(
      device, fusion::makePlan(builder.finish(results), device.planOptions()),
      runtime::Executable::Options{});
}

std::vector<runtime::Memory> Arguments::onDevice(runtime::Device& device) {
  generateOnHost(madeOnDevice_);
  std::vector<runtime::Memory> memory(types_.size());
  for (size_t i = 0; i < types_.size(); ++i)
    if (!std::ranges::binary_search(madeOnDevice_, i)) memory[i] = runtime::upload(device, tensors_[i]);
  if (!generator_) return memory;
  generator_->allocate({});
  generator_->load();
  generator_->run();
  const runtime::Results made = generator_->results();
  for (size_t k = 0; k < madeOnDevice_.size(); ++k) memory[madeOnDevice_[k]] = made.onDevice()[k].memory;
  generator_.reset();
  madeOnDevice_.clear();
  return memory;
}

}  // namespace reprokit
