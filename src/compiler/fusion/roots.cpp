#include "compiler/fusion/roots.h"

#include <algorithm>

#include "compiler/fusion/memory_operands.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

constexpr int64_t kLongestUnrolledReduction = 9;
// Costs are those of OpInfo, per element. Past these a value is computed once: however it is read, when it
// has several readers, when each element is read many times, and when both.
constexpr int64_t kCostLimit = 160;
constexpr int64_t kSharedCostLimit = 40;
constexpr int64_t kRepeatedCostLimit = 24;
constexpr int64_t kSharedAndRepeatedCostLimit = 12;
constexpr size_t kMostSources = 16;

// How a value is read, looking through views and widening conversions.
struct Readers {
  int count = 0;
  bool repeated = false;
};

// What it takes to compute one element of an inlined value.
struct Formula {
  int64_t cost = 0;
  std::vector<ValueId> sources;
};

std::vector<ValueId> distinct(std::vector<ValueId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

// Storing its operand instead takes less memory, and reading that costs no more.
bool widens(const Function& function, const Instruction& instruction) {
  return instruction.op == Op::Convert &&
         byteWidth(instruction.type.dtype) > byteWidth(function[instruction.operands[0]].type.dtype);
}

std::vector<Readers> findReaders(const Function& function) {
  std::vector<Readers> readers(function.size());
  for (ValueId id = function.size(); id-- > 0;) {
    const Instruction& instruction = function[id];
    for (const ValueId operand : distinct(instruction.operands)) {
      const bool spreads = instruction.type.elements() > function[operand].type.elements();
      Readers& found = readers[operand];
      const bool passesOn = isView(instruction.op) || widens(function, instruction);
      found.count += passesOn ? readers[id].count : 1;
      if (passesOn) found.repeated |= readers[id].repeated || spreads;
      if (instruction.op == Op::Dot || (instruction.op == Op::Gather && spreads)) found.repeated = true;
    }
  }
  return readers;
}

Role fixedRole(const Function& function, ValueId id) {
  switch (function[id].op) {
    case Op::Parameter: return Role::Given;
    case Op::Constant: return function[id].type.elements() == 1 ? Role::Inlined : Role::Given;
    case Op::Copy: return Role::Fusible;
    case Op::Reduce: return isUnrolledReduction(function, id) ? Role::Inlined : Role::Fusible;
    case Op::Scatter:
    case Op::Scan:
    case Op::Dot:
    case Op::Convolution:
    case Op::Routine:
    case Op::SecondResult:
    case Op::While:
    case Op::Case:
    case Op::Result: return Role::Separate;
    default: return Role::Inlined;
  }
}

Formula formulaOf(const Function& function, ValueId id, const std::vector<Formula>& formulas) {
  const Instruction& instruction = function[id];
  Formula formula{instruction.op == Op::View || instruction.op == Op::Constant ? 0
                                                                               : info(instruction.op).cost};
  for (const ValueId operand : distinct(instruction.operands)) {
    formula.cost += formulas[operand].cost;
    formula.sources.insert(formula.sources.end(), formulas[operand].sources.begin(),
                           formulas[operand].sources.end());
  }
  if (instruction.op == Op::Reduce)
    formula.cost *= function[instruction.operands[0]].type.elements() / instruction.type.elements();
  formula.sources = distinct(formula.sources);
  return formula;
}

bool isWorthComputingOnce(const Function& function, ValueId id, const Formula& formula, Readers readers,
                          bool fuse) {
  const TensorType& type = function[id].type;
  // Storing a broadcast, or the products that a sum is about to consume, could take any amount of memory.
  double sourceBytes = 0;
  int64_t largestSource = 0;
  for (const ValueId source : formula.sources) {
    const TensorType& read = function[source].type;
    sourceBytes += static_cast<double>(std::min(read.elements(), type.elements())) * byteWidth(read.dtype);
    largestSource = std::max(largestSource, read.elements());
  }
  const bool expands = type.elements() > 2 * largestSource;
  if (function[id].op == Op::View || widens(function, function[id])) return false;
  if (formula.cost > (expands ? 4 : 1) * kCostLimit ||
      formula.sources.size() > (expands ? 2 : 1) * kMostSources)
    return true;
  if (function[id].op == Op::Reshape || function[id].operands.empty()) return false;
  if (!fuse) return !expands;
  const bool shared = readers.count > 1;
  if (readers.repeated && formula.cost > (shared ? kSharedAndRepeatedCostLimit : kRepeatedCostLimit))
    return true;
  return shared && (formula.cost > kSharedCostLimit || sourceBytes > 1.5 * static_cast<double>(type.bytes()));
}

}  // namespace

bool isUnrolledReduction(const Function& function, ValueId id) {
  const Instruction& instruction = function[id];
  return instruction.op == Op::Reduce && function[instruction.operands[0]].type.elements() <=
                                             kLongestUnrolledReduction * instruction.type.elements();
}

Roles assignRoles(const Function& function, const PlanOptions& options) {
  Roles roles{{}, std::vector<bool>(function.size())};
  for (const Instruction& instruction : function.instructions)
    if (readsOperandsFromMemory(function, instruction, options))
      for (const ValueId operand : instruction.operands) roles.mustBeStored[baseOf(function, operand)] = true;
  for (const ValueId result : function.results) roles.mustBeStored[baseOf(function, result)] = true;

  const std::vector<Readers> readers = findReaders(function);
  std::vector<Formula> formulas;
  for (ValueId id = 0; id < function.size(); ++id) {
    if (function[id].op == Op::SecondResult) roles.secondResults[function[id].operands[0]] = id;
    Role role = fixedRole(function, id);
    Formula formula;
    if (role == Role::Inlined && function[id].op != Op::Constant) {
      formula = formulaOf(function, id, formulas);
      if (roles.mustBeStored[id] || isWorthComputingOnce(function, id, formula, readers[id], options.fuse))
        role = Role::Fusible;
    }
    roles.role.push_back(role);
    formulas.push_back(role == Role::Inlined ? std::move(formula) : Formula{0, {id}});
  }
  return roles;
}

}  // namespace reprokit::fusion
