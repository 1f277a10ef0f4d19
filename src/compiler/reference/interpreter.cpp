#include "compiler/reference/interpreter.h"

#include <algorithm>

#include "compiler/prims/algorithms.h"
#include "compiler/reference/evaluate.h"

namespace reprokit {
namespace {

using namespace prims;
using numerics::Array;
using reference::BoundInstruction;
using Arrays = std::vector<Array>;

// For each value, the last instruction that reads it; past the end for a result.
std::vector<ValueId> lastUses(const Function& function) {
  std::vector<ValueId> last(function.size());
  for (ValueId id = 0; id < function.size(); ++id) {
    last[id] = id;
    for (const ValueId operand : function[id].operands) last[operand] = id;
  }
  for (const ValueId id : function.results) last[id] = function.size();
  return last;
}

// Marks the Scatters of a loop's body that only update one entry of its state, as stacking a scan's outputs
// does. From the second turn on they own that entry, and copying it would take quadratic time.
std::vector<bool> updatesInPlace(const Function& body) {
  std::vector<int> readers(body.size());
  for (const Instruction& instruction : body.instructions)
    for (const ValueId operand : instruction.operands) ++readers[operand];
  for (const ValueId id : body.results) ++readers[id];
  std::vector<bool> marked(body.size());
  for (size_t i = 0; i < body.results.size(); ++i) {
    const ValueId before = body.parameters[i];
    const ValueId after = body.results[i];
    if (body[after].op == Op::Scatter && body[after].operands[0] == before && readers[before] == 1 &&
        readers[after] == 1)
      marked[after] = true;
  }
  return marked;
}

Function expansionOf(const Instruction& attention, const Function& function) {
  return buildFunction(function.typesOf(attention.operands), [&](Builder&, const Values& operands) {
    return Values{expandAttention(operands, attention.as<AttentionOptions>())};
  });
}

class Interpreter {
 public:
  Interpreter(Precision precision, const LoopLimit& loopLimit, int perturbation)
      : precision_(precision), loopLimit_(loopLimit), perturbation_(perturbation) {}

  // Filled in if it is set.
  Meetings* meetings = nullptr;

  DType computedType(DType declared) const {
    return precision_ == Precision::Float64 && isFloat(declared) ? DType::F64 : declared;
  }

  Arrays run(const Function& function, const Arrays& arguments, const std::vector<bool>& inPlace = {}) {
    const std::vector<ValueId> last = lastUses(function);
    // A While or Case has several arrays, and anything else one.
    std::vector<Arrays> values(function.size());
    for (ValueId id = 0; id < function.size(); ++id) {
      const Instruction& instruction = function[id];
      if (instruction.op == Op::Parameter)
        values[id] = {arguments[instruction.as<Position>().value]};
      else if (instruction.op == Op::Result)
        values[id] = {values[instruction.operands[0]][instruction.as<Position>().value]};
      else
        values[id] = execute(instruction, function, select(values, instruction.operands),
                             !inPlace.empty() && inPlace[id]);
      for (const ValueId operand : instruction.operands)
        if (last[operand] == id) values[operand].clear();
    }
    return select(values, function.results);
  }

 private:
  static Arrays select(const std::vector<Arrays>& values, const std::vector<ValueId>& ids) {
    Arrays selected;
    selected.reserve(ids.size());
    for (const ValueId id : ids) selected.push_back(values[id][0]);
    return selected;
  }

  Arrays execute(const Instruction& instruction, const Function& function, Arrays operands, bool inPlace) {
    if (instruction.op == Op::Attention) return run(expansionOf(instruction, function), operands);
    if (instruction.op == Op::Shortcut) return {operands[0]};
    if (const auto* regions = std::get_if<Regions>(&instruction.attributes))
      return instruction.op == Op::While ? loop(instruction, std::move(operands))
                                         : branch(*regions, operands);
    const DType operandType = (operands.empty() ? instruction : function[instruction.operands[0]]).type.dtype;
    if (meetings != nullptr && instruction.op == Op::Scatter && instruction.origin)
      if (const auto updates = reference::updatesOf({instruction, operands, operandType, instruction.type});
          updates != reference::Updates::Apart)
        (*meetings)[{instruction.origin->computation, instruction.origin->node}] |=
            updates == reference::Updates::Contest;
    // Runs come in pairs that round each element in opposite directions, so one of them crosses any nearby
    // edge.
    const double drift =
        perturbation_ > 0 ? reference::driftOf(instruction, function, perturbation_ == kWithNarrowSums) : 0;
    if (perturbation_ == kWithCoarseEdges && (drift > 0 || instruction.op == Op::Constant))
      return {reference::withCoarseEdges(
          evaluate({instruction, std::move(operands), operandType, instruction.type}), instruction)};
    if (drift > 0)
      return {reference::roundedOtherwise(
          evaluate({instruction, std::move(operands), operandType, {DType::F64, instruction.type.shape}}),
          instruction.type.dtype, drift, ++roundings_ * kPerturbedRuns + (perturbation_ - 1) / 2,
          perturbation_ % 2 == 0)};
    return {evaluate({instruction,
                      std::move(operands),
                      operandType,
                      {computedType(instruction.type.dtype), instruction.type.shape},
                      inPlace})};
  }

  static int64_t scalarOf(const Array& array) { return array.storage.integer(array.offset); }

  Arrays loop(const Instruction& instruction, Arrays state) {
    const auto& regions = instruction.as<Regions>();
    const Stopwatch clock;
    int64_t passes = 0;
    const Function& body = *regions.functions[1];
    for (std::vector<bool> inPlace; scalarOf(run(*regions.functions[0], state)[0]) != 0;) {
      loopLimit_.check(instruction.origin.get(), passes++, clock);
      state = run(body, state, inPlace);
      if (inPlace.empty()) inPlace = updatesInPlace(body);
    }
    return state;
  }

  Arrays branch(const Regions& regions, const Arrays& operands) {
    const uint64_t chosen = std::min<uint64_t>(scalarOf(operands[0]), regions.functions.size() - 1);
    return run(*regions.functions[chosen], {operands.begin() + 1, operands.end()});
  }

  static Array evaluate(const BoundInstruction& step) {
    const Instruction& instruction = step.instruction;
    switch (instruction.op) {
      case Op::Constant: return Array(instruction.as<Tensor>());
      case Op::Iota: return evaluateIota(step);
      case Op::View: return evaluateView(step);
      case Op::Reshape: {
        const DType stored = step.operands[0].dtype();
        return Array(dense(step.operands[0], stored).reinterpreted({stored, step.result.shape}));
      }
      case Op::Pad:
        return reference::padded(step.operands[0], step.operands[1], instruction.as<Padding>(),
                                 step.result.dtype);
      case Op::Concat: return evaluateConcat(step);
      case Op::Gather: return evaluateGather(step);
      case Op::Scatter: return evaluateScatter(step);
      case Op::Reduce: return evaluateReduce(step);
      case Op::Scan: return evaluateScan(step);
      case Op::Dot: return evaluateDot(step);
      case Op::Convolution: return evaluateConvolution(step);
      default: return evaluateElementwise(step);
    }
  }

  Precision precision_;
  const LoopLimit& loopLimit_;
  int perturbation_;
  uint64_t roundings_ = 0;
};

// Rough speeds of one core in a float64 run.
constexpr double kSecondsPerInstruction = 1e-6;
constexpr double kSecondsPerElement = 6e-9;
constexpr double kSecondsPerOperation = 0.7e-9;
constexpr double kSecondsPerIndexedElement = 20e-9;
constexpr double kSecondsPerMultiplyAdd = 0.3e-9;
constexpr double kAssumedIterations = 8;

double elementsOf(const Instruction& instruction) { return static_cast<double>(instruction.type.elements()); }

double ownSeconds(const Instruction& instruction, const Function& function) {
  const auto operand = [&](size_t index) -> const Instruction& {
    return function[instruction.operands[index]];
  };
  const double elements = elementsOf(instruction);
  switch (instruction.op) {
    case Op::Parameter:
    case Op::Constant:
    case Op::View:
    case Op::Shortcut:
    case Op::Result: return 0;
    case Op::Reduce: return elementsOf(operand(0)) * kSecondsPerElement;
    case Op::Gather: return elements * kSecondsPerIndexedElement;
    case Op::Scatter:
      return elements * kSecondsPerElement + elementsOf(operand(1)) * kSecondsPerIndexedElement;
    case Op::Dot:
    case Op::Convolution: {
      const Shape& shape = operand(instruction.op == Op::Dot ? 0 : 1).type.shape;
      const auto depthRank =
          instruction.op == Op::Dot ? instruction.as<Contraction>().contractedRank : std::ssize(shape) - 1;
      const auto depth = static_cast<double>(elementCount({shape.end() - depthRank, shape.end()}));
      return elements * depth * kSecondsPerMultiplyAdd +
             (elements + elementsOf(operand(0)) + elementsOf(operand(1))) * kSecondsPerElement;
    }
    default: return elements * (kSecondsPerElement + info(instruction.op).cost * kSecondsPerOperation);
  }
}

double ownBytes(const Instruction& instruction) {
  if (instruction.op <= Op::Constant || instruction.op == Op::View || instruction.op == Op::Shortcut)
    return 0;
  const DType dtype = instruction.type.dtype;
  return elementsOf(instruction) * byteWidth(isFloat(dtype) ? DType::F64 : dtype);
}

// A counted loop runs while its counter is below a constant.
double turnsOf(const Function& condition) {
  const Instruction& test = condition[condition.results[0]];
  if (test.op != Op::Lt || condition[test.operands[0]].op != Op::Parameter) return kAssumedIterations;
  const Instruction& limit = condition[test.operands[1]];
  if (limit.op != Op::Constant || !isInteger(limit.type.dtype)) return kAssumedIterations;
  return std::max(limit.as<Tensor>().real(0), 0.0);
}

double savedInPlace(const Function& body) {
  const std::vector<bool> inPlace = updatesInPlace(body);
  double seconds = 0;
  for (ValueId id = 0; id < body.size(); ++id)
    if (inPlace[id]) seconds += elementsOf(body[id]) * kSecondsPerElement;
  return seconds;
}

InterpreterCost costOf(const Instruction& instruction, const Function& function) {
  if (instruction.op == Op::Attention) return estimateInterpreterCost(expansionOf(instruction, function));
  const auto* regions = std::get_if<Regions>(&instruction.attributes);
  if (regions == nullptr) return {ownSeconds(instruction, function), ownBytes(instruction)};
  InterpreterCost total;
  for (const auto& region : regions->functions) {
    const InterpreterCost cost = estimateInterpreterCost(*region);
    total.seconds =
        instruction.op == Op::While ? total.seconds + cost.seconds : std::max(total.seconds, cost.seconds);
    total.peakBytes = std::max(total.peakBytes, cost.peakBytes);
  }
  if (instruction.op == Op::While) {
    const double saved = savedInPlace(*regions->functions[1]);
    total.seconds = saved + turnsOf(*regions->functions[0]) * (total.seconds - saved);
  }
  return total;
}

}  // namespace

std::vector<Tensor> interpret(const Function& function, const std::vector<Tensor>& arguments,
                              Precision precision, const LoopLimit& loopLimit, int perturbation) {
  Interpreter interpreter(precision, loopLimit, perturbation);
  if (arguments.size() != function.parameters.size())
    throw InternalError("{} arguments are given for {} parameters", arguments.size(),
                        function.parameters.size());
  Arrays inputs;
  for (const Tensor& argument : arguments) {
    const TensorType& expected = function[function.parameters[inputs.size()]].type;
    if (argument.shape() != expected.shape ||
        (argument.dtype() != expected.dtype && argument.dtype() != interpreter.computedType(expected.dtype)))
      throw InternalError("{} is given for a parameter of type {}", argument.type().str(), expected.str());
    inputs.emplace_back(argument);
  }
  std::vector<Tensor> results;
  for (const Array& result : interpreter.run(function, inputs)) {
    const DType declared = function[function.results[results.size()]].type.dtype;
    results.push_back(dense(result, interpreter.computedType(declared)));
  }
  return results;
}

Meetings findMeetings(const Function& function, const std::vector<Tensor>& arguments,
                      const LoopLimit& loopLimit) {
  Meetings meetings;
  Interpreter interpreter(Precision::Rounded, loopLimit, 0);
  interpreter.meetings = &meetings;
  interpreter.run(function, Arrays(arguments.begin(), arguments.end()));
  return meetings;
}

InterpreterCost estimateInterpreterCost(const Function& function) {
  // A view keeps its operand's memory alive.
  std::vector<ValueId> last = lastUses(function);
  for (ValueId id = function.size(); id-- > 0;)
    if (function[id].op == Op::View)
      last[function[id].operands[0]] = std::max(last[function[id].operands[0]], last[id]);
  std::vector<double> freedAfter(function.size() + 1);
  InterpreterCost total;
  double live = 0;
  for (ValueId id = 0; id < function.size(); ++id) {
    const InterpreterCost cost = costOf(function[id], function);
    total.seconds += cost.seconds + kSecondsPerInstruction;
    total.peakBytes = std::max(total.peakBytes, live + cost.peakBytes);
    freedAfter[last[id]] += ownBytes(function[id]);
    live += ownBytes(function[id]) - freedAfter[id];
  }
  return total;
}

}  // namespace reprokit
