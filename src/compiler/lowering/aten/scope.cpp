#include "compiler/lowering/aten/scope.h"

#include <algorithm>

#include "compiler/lowering/aten/autocast.h"
#include "compiler/lowering/aten/declared_types.h"
#include "compiler/lowering/aten/parts.h"
#include "compiler/lowering/aten/promotion.h"
#include "compiler/prims/shaping.h"

namespace reprokit::aten {
namespace {

constexpr int kDeepestNesting = 64;

Object objectOf(const Argument& argument, const Objects& nodes) {
  using enum Argument::Kind;
  if (argument.is(Node)) {
    const Object& object = nodes.at(argument.node());
    if (object.is(Object::Kind::Unknown))
      throw UnsupportedError({}, "{}",
                             object.text.empty() ? "it reads a value of unknown type" : object.text);
    return object;
  }
  if (!argument.isSequence() && !argument.is(Dict) && !argument.is(Slice)) return literalObject(argument);
  Object object = Object::of(argument.is(Slice) ? Object::Kind::Slice : Object::Kind::List);
  object.isTuple = argument.is(Tuple);
  const size_t step = argument.is(Dict) ? 2 : 1;
  for (size_t i = step - 1; i < argument.items.size(); i += step)
    object.items.push_back(objectOf(argument.items[i], nodes));
  return object;
}

void blame(Error& error, const Node& node) {
  error.node = node.name;
  if (const Provenance* source = node.provenance.get(); source && source->line > 0)
    error.detail = fmt::format("from {}:{}: {}", source->file, source->line, source->code);
}

void collectGeometries(const Objects& objects, std::vector<const Geometry*>& found) {
  for (const Object& object : objects) {
    if (object.cell) found.push_back(&object.cell->geometry());
    collectGeometries(object.items, found);
  }
}

Geometry layoutFor(const Shape& shape, const Call& call, ResultLayout layout) {
  const std::string_view format = call.has("memory_format") ? call.text("memory_format") : "";
  if (format.starts_with("torch.channels_last")) return Geometry::channelsLast(shape);
  if (layout == ResultLayout::Contiguous || format == "torch.contiguous_format" || shape.size() < 2)
    return Geometry::contiguous(shape);
  std::vector<const Geometry*> operands;
  collectGeometries(call.arguments(), operands);
  if (layout == ResultLayout::LikeOperands) return elementwiseLayout(shape, operands);
  const auto isChannelsLast = [&](const Geometry* operand) {
    return operand->shape.size() == shape.size() && operand->isChannelsLast();
  };
  return std::ranges::any_of(operands, isChannelsLast) ? Geometry::channelsLast(shape)
                                                       : Geometry::contiguous(shape);
}

// Ops such as transpose_ change how a tensor sees its memory, and leave the memory alone.
bool isViewOf(const Object& result, const Object& self) {
  return result.firstCell() && self.firstCell() && result.firstCell()->sharesMemoryWith(*self.firstCell());
}

// Dynamo declares the last type that a tensor has, which an op such as unsqueeze_ changes. This tells for
// each node whether its tensor meets such an op.
std::vector<bool> changesShapeInPlace(const Computation& computation, Session& session) {
  std::vector<NodeId> first(computation.nodes.size());
  std::vector<bool> changes(computation.nodes.size());
  for (NodeId id = 0; id < std::ssize(first); ++id) {
    const Node& node = computation.nodes[id];
    const ResolvedOp* op = node.kind == Node::Kind::Op ? session.find(node.op) : nullptr;
    const bool isInPlace =
        op && op->isInPlace && !node.arguments.empty() && node.arguments[0].is(Argument::Kind::Node);
    first[id] = isInPlace ? first[node.arguments[0].node()] : id;
    if (isInPlace && op->family->parts == PartsRule::Views && op->name != "alias" && op->name != "detach")
      changes[first[id]] = true;
  }
  for (size_t id = 0; id < first.size(); ++id) changes[id] = changes[first[id]];
  return changes;
}

void storeResult(const Call& call, const Object& target, const Object& result) {
  if (target.isList() && result.isList() && target.items.size() == result.items.size()) {
    for (size_t i = 0; i < target.items.size(); ++i) storeResult(call, target.items[i], result.items[i]);
    return;
  }
  require(target.isTensor() && result.isTensor() && target.shape() == result.shape() &&
              (isFloat(componentType(target.dtype)) || !isFloat(componentType(result.dtype))),
          "its result, {}, cannot be stored in {}", result.describe(), target.describe());
  assign(call, target, result);
}

}  // namespace

void assign(const Call& call, const Object& target, const Object& source) {
  require(target.isTensor(), "{} cannot be written to", target.describe());
  if (target.hasParts() || source.hasParts() || source.is(Object::Kind::Complex)) {
    const Object converted = convertParts(call.builder(), source, target.dtype);
    if (!target.hasParts()) return assign(call, target, converted);
    const Object parts = detached(converted);
    for (size_t i = 0; i < target.items.size(); ++i) assign(call, target.items[i], parts.items[i]);
    return;
  }
  target.cell->write(prims::broadcastTo(valueOf(call.builder(), source, target.dtype), target.shape()));
}

bool callsSubgraph(const Node& node) {
  return node.op.starts_with("module.") && !node.arguments.empty() &&
         node.arguments[0].is(Argument::Kind::Computation);
}

const ResolvedOp* Session::find(std::string_view op) {
  auto found = ops_.find(op);
  if (found == ops_.end()) found = ops_.emplace(op, resolveOp(op)).first;
  return found->second ? &*found->second : nullptr;
}

void Session::note(const std::string& text) {
  if (std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
}

Object Scope::attributeTo(int computation, NodeId id, const std::function<Object()>& action) {
  const Node& node = session_.graph.computations[computation].nodes[id];
  const std::shared_ptr<const prims::Origin> outer = builder_.origin();
  builder_.setOrigin(std::make_shared<prims::Origin>(node, computation, id));
  Object result;
  try {
    result = action();
    if (session_.inferred && node.type.kind == Type::Kind::Unknown)
      session_.inferred->computations[computation].nodes[id].type = typeOf(result);
  } catch (const Error& error) {
    if (!session_.inferred && !error.node.empty()) throw;
    if (!session_.inferred) {
      const std::string message = node.op.empty()
                                      ? fmt::format("{}: {}", node.name, error.what())
                                      : fmt::format("{} ({}): {}", node.name, node.op, error.what());
      const auto raise = [&](auto located) {
        blame(located, node);
        throw located;
      };
      if (error.fault == Fault::Input) raise(InputError(node.location, "{}", message));
      if (error.fault == Fault::Unsupported) raise(UnsupportedError(node.location, "{}", message));
      raise(Error(error.fault, node.location, message));
    }
    result = placeholder(node.type);
  }
  builder_.setOrigin(outer);
  return result;
}

Object Scope::placeholder(const Type& type) {
  if (type.isTuple()) {
    Objects items;
    for (const Type& element : type.elements) items.push_back(placeholder(element));
    return Object::list(std::move(items));
  }
  if (std::optional<Object> number = declaredNumber(type, session_.graph)) return *number;
  if (!type.isStaticTensor()) return Object::of(Object::Kind::Unknown);
  try {
    Object tensor = fromStored(builder_.parameter(storedType(type.tensor)), type.tensor.dtype);
    placeAsDeclared(tensor, type, memory_);
    return tensor;
  } catch (const Error&) {
    return Object::of(Object::Kind::Unknown);
  }
}

Object Scope::parameter(const Node& node, int position) {
  const Type& type = node.type;
  if (type.kind == Type::Kind::None || type.kind == Type::Kind::Token) return {};
  if (std::optional<Object> number = declaredNumber(type, session_.graph)) return *number;
  require(type.isTensor() || type.kind == Type::Kind::Unknown,
          "the dump gives no value for this {}; give its symbol one with --dim NAME=SIZE", type.str());
  require(type.isTensor(), "the dump gives no type for it; give the inputs' with --input-shapes");
  require(type.isStaticTensor(), "the dump gives no number for a size of {}; give one with --dim NAME=SIZE",
          type.str());
  if (isRegion())
    throw UnsupportedError({}, "a constant without a value inside a branch or loop is not supported");
  const Value stored = builder_.parameter(storedType(type.tensor));
  session_.ports.push_back({node.name, type.tensor, position});
  Object tensor = fromStored(stored, type.tensor.dtype);
  placeAsDeclared(tensor, type, memory_);
  return tensor;
}

Object Scope::constant(const Node& node) {
  // The schema that auto_functionalized is given, which its keywords repeat.
  if (node.name.starts_with("_tree_spec_constant")) return {};
  if (!node.literal) return parameter(node, -1);
  const TensorType stored = storedType(node.literal->type());
  Object tensor = fromStored(builder_.constant(node.literal->reinterpreted(stored)), node.literal->dtype());
  placeAsDeclared(tensor, node.type, memory_);
  return tensor;
}

Object Scope::run(int computation, Objects arguments) {
  const Computation& source = session_.graph.computations.at(computation);
  require(arguments.size() == source.inputs.size(), "{} takes {} inputs, and {} are given", source.name,
          source.inputs.size(), arguments.size());
  require(depth_ < kDeepestNesting, "subgraphs are nested more than {} deep", kDeepestNesting);
  Objects objects(source.nodes.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    allocate(arguments[i], nullptr, ResultLayout::Contiguous);
    objects[source.inputs[i]] = std::move(arguments[i]);
  }
  const std::vector<bool> isRetyped = changesShapeInPlace(source, session_);
  ++depth_;
  for (NodeId id = 0; id < std::ssize(source.nodes); ++id)
    objects[id] = attributeTo(computation, id, [&] {
      const Node& node = source.nodes[id];
      computation_ = &source;
      node_ = id;
      if (node.kind == Node::Kind::Input) return objects[id];
      if (node.kind == Node::Kind::Constant) return constant(node);
      Object result = evaluate(node, objects);
      if (!isElementwise_ && !isRetyped[id]) conformToDeclared(result, node.type, memory_);
      return result;
    });
  --depth_;
  return objectOf(source.result, objects);
}

const Type& Scope::declaredFirstResult() const {
  const Type& type = computation_->nodes[node_].type;
  if (type.isTuple() && !type.elements.empty()) return type.elements[0];
  // Printed code gives types only to the items that are taken from a list.
  const std::vector<Argument> first{Argument::ofNode(node_), Argument::ofInt(0)};
  for (size_t id = node_ + 1; type.kind == Type::Kind::Unknown && id < computation_->nodes.size(); ++id)
    if (const Node& user = computation_->nodes[id]; user.op == "operator.getitem" && user.arguments == first)
      return user.type;
  return type;
}

Object Scope::runElementwise(int computation, Objects arguments) {
  const bool outer = std::exchange(isElementwise_, true);
  Object result = run(computation, std::move(arguments));
  isElementwise_ = outer;
  return result;
}

Object Scope::evaluate(const Node& node, Objects& earlier) {
  Objects positional;
  Keywords keywords;
  for (const Argument& argument : node.arguments) positional.push_back(objectOf(argument, earlier));
  for (const NamedArgument& named : node.keywords)
    keywords.emplace_back(named.name, objectOf(named.value, earlier));
  if (isElementwise_ && node.type.isTensor() && node.type.tensor.rank() > 0 &&
      !node.op.starts_with("flex_lib."))
    throw UnsupportedError({}, "a function of single elements that computes {} is not supported",
                           node.type.str());
  if (const ResolvedOp* op = session_.find(node.op); op && !session_.autocast.empty())
    if (const std::optional<DType> lowered = session_.autocast.back()) {
      std::vector<Object*> operands;
      for (Object& object : positional) operands.push_back(&object);
      for (auto& [name, object] : keywords) operands.push_back(&object);
      applyAutocast(*op, declaredFirstResult(), *lowered, operands);
    }

  const Cell* self = positional.empty() ? nullptr : positional[0].firstCell();
  if (callsSubgraph(node)) {
    require(keywords.empty(), "a submodule can be given its inputs only by position");
    return invoke("higher_order.wrap", std::move(positional), {});
  }
  Object result = invoke(node.op, std::move(positional), std::move(keywords));
  // An op such as transpose_ changes the tensor under each of its names.
  if (const ResolvedOp& op = *session_.find(node.op);
      op.isInPlace && !op.isForEach && self && result.firstCell() != self)
    for (Object& object : earlier)
      if (object.firstCell() == self) object = result;
  return result;
}

Object Scope::invoke(std::string_view op, Objects positional, Keywords keywords) {
  const ResolvedOp* resolved = session_.find(op);
  if (resolved == nullptr) throw UnsupportedError({}, "{} is not supported", op);
  for (Object& object : positional) allocate(object, nullptr, ResultLayout::Contiguous);
  for (auto& [name, object] : keywords) allocate(object, nullptr, ResultLayout::Contiguous);
  return resolved->isForEach ? applyToEach(*resolved, positional, keywords)
                             : applyOnce(*resolved, std::move(positional), std::move(keywords));
}

Object Scope::applyToEach(const ResolvedOp& op, const Objects& positional, const Keywords& keywords) {
  const auto list = std::ranges::find_if(positional, &Object::isList);
  require(list != positional.end(), "a list of tensors is needed");
  Objects results;
  for (size_t i = 0; i < list->items.size(); ++i) {
    const auto pick = [&](const Object& object) {
      require(!object.isList() || object.items.size() == list->items.size(), "its lists differ in length");
      return object.isList() ? object.items[i] : object;
    };
    Objects own;
    Keywords ownKeywords;
    for (const Object& object : positional) own.push_back(pick(object));
    for (const auto& [name, object] : keywords) ownKeywords.emplace_back(name, pick(object));
    results.push_back(applyOnce(op, std::move(own), std::move(ownKeywords)));
  }
  return Object::list(std::move(results));
}

Object Scope::applyOnce(const ResolvedOp& op, Objects positional, Keywords keywords) {
  const Call call(*this, op.signature, op.signature.bind(std::move(positional), std::move(keywords)));
  if (call.has("layout") && call.text("layout") != "torch.strided")
    throw UnsupportedError({}, "the layout {} is not supported", call.text("layout"));
  Object result = apply(op, call);
  const Object& self = call.arguments()[0];
  if (call.has("out")) {
    storeResult(call, call["out"], result);
    return call["out"];
  }
  if ((op.isInPlace || call.flag("inplace")) && !isViewOf(result, self)) {
    storeResult(call, self, result);
    return self;
  }
  if (op.isCopy) result = detached(std::move(result));
  allocate(result, &call, op.family->layout);
  return result;
}

Object Scope::apply(const ResolvedOp& op, const Call& call) {
  std::optional<Object> result = lowerOverParts(op, call);
  return result ? *std::move(result) : op.row->lower(call);
}

void Scope::allocate(Object& object, const Call* call, ResultLayout layout) {
  for (Object& item : object.items) allocate(item, call, layout);
  if (!object.isTensor() || object.hasParts() || object.cell) return;
  const Shape shape = object.value.shape();
  object.cell =
      &memory_.allocate(object.value, call ? layoutFor(shape, *call, layout) : Geometry::contiguous(shape),
                        call ? call->device() : "");
  object.value = {};
}

}  // namespace reprokit::aten
