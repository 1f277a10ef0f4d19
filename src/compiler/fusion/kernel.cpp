#include "compiler/fusion/kernel.h"

#include <algorithm>
#include <array>

#include "compiler/prims/printer.h"
#include "support/text.h"

namespace reprokit::fusion {
namespace {

std::string nameOf(ScalarId id) { return fmt::format("s{}", id); }

std::string describeMask(ScalarId mask) { return mask == kNoMask ? "" : " if " + nameOf(mask); }

std::string describe(const Scalar& scalar) {
  const std::string operands = join(scalar.operands, ", ", [](ScalarId id) { return nameOf(id); });
  switch (scalar.kind) {
    case Scalar::Kind::Constant:
      if (!isFloat(scalar.dtype)) return std::to_string(scalar.first);
      return fmt::format("{} ({:#x})", decodeFloat(scalar.dtype, scalar.first),
                         static_cast<uint64_t>(scalar.first));
    case Scalar::Kind::Index: return scalar.index.str();
    case Scalar::Kind::InRange: return fmt::format("0 <= {} < {}", scalar.index.str(), scalar.first);
    case Scalar::Kind::Load: return fmt::format("a{}[{}]", scalar.argument, scalar.index.str());
    case Scalar::Kind::Apply: return fmt::format("{}({})", prims::nameOf(scalar.op), operands);
    case Scalar::Kind::Reduce: return fmt::format("reduce {}({})", prims::nameOf(scalar.combiner), operands);
    case Scalar::Kind::Check: break;
  }
  return fmt::format("check({}) in {}..{} else a{} gets {}", operands, scalar.first, scalar.second,
                     scalar.argument, scalar.index.str());
}

}  // namespace

void forEachInput(const Scalar& scalar, const std::function<void(ScalarId)>& visit) {
  for (const ScalarId operand : scalar.operands) visit(operand);
  if (scalar.mask != kNoMask) visit(scalar.mask);
  scalar.index.forEachLeaf([&](const Atom& atom) {
    if (atom.kind == Atom::Kind::Loaded) visit(atom.id);
  });
}

std::vector<bool> Kernel::dependenceOn(int variable) const {
  std::vector<bool> depends;
  for (const Scalar& scalar : scalars) {
    bool varies = scalar.index.dependsOn(variable);
    if (scalar.kind != Scalar::Kind::Reduce || variable != kInner)
      forEachInput(scalar, [&](ScalarId input) { varies = varies || depends[input]; });
    depends.push_back(varies);
  }
  return depends;
}

double Kernel::bytesMoved() const {
  std::vector<double> touched(arguments.size());
  const auto touch = [&](int argument, const IndexExpr& position) {
    double points = 1;
    for (const IndexExpr::Term& term : position.terms()) points *= static_cast<double>(term.atom->extent);
    touched[argument] += std::min(points, static_cast<double>(elementCount(extents)));
  };
  for (const Scalar& scalar : scalars)
    if (scalar.kind == Scalar::Kind::Load) touch(scalar.argument, scalar.index);
  for (const Store& store : stores) touch(store.argument, store.position);
  double bytes = 0;
  for (size_t i = 0; i < arguments.size(); ++i)
    bytes += std::min(touched[i], static_cast<double>(arguments[i].elements)) * byteWidth(arguments[i].dtype);
  return bytes;
}

std::string Kernel::str() const {
  constexpr std::array kKindNames{"loop", "scatter", "scan", "product", "routine"};
  std::string text = fmt::format("{} over {}", kKindNames[static_cast<size_t>(kind)], formatDims(extents));
  if (kind == Kind::Routine) text += " " + prims::print(routine);
  if (!inputs.empty()) text += " of " + join(inputs, ", ", [](ScalarId id) { return nameOf(id); });
  text += "\n";
  for (size_t i = 0; i < arguments.size(); ++i)
    text += fmt::format("  a{}: {}[{}]\n", i, nameOf(arguments[i].dtype), arguments[i].elements);
  for (size_t i = 0; i < scalars.size(); ++i)
    text += fmt::format("  s{} = {} {}{}\n", i, nameOf(scalars[i].dtype), describe(scalars[i]),
                        describeMask(scalars[i].mask));
  for (const Store& store : stores)
    text += fmt::format("  a{}[{}] {}= s{}{}\n", store.argument, store.position.str(),
                        store.combiner == prims::Combiner::Replace ? "" : prims::nameOf(store.combiner),
                        store.value, describeMask(store.mask));
  return text;
}

}  // namespace reprokit::fusion
