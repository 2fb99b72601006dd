#include "data/cells/pickle.h"

#include <algorithm>
#include <array>
#include <deque>
#include <variant>

#include "data/cells/cursor.h"
#include "data/cells/numbers.h"

namespace reverie::data {
namespace {

constexpr int kMostOpcodes = 1024;  // An array takes about 50.

/// The names that a pickle may use.
enum class Name : uint8_t { kDtype, kNdarray, kFromBuffer, kReconstruct, kScalar };

struct Dtype {
  std::string code;
};

/// An array, still in the pickle's bytes.
struct Ndarray {
  std::string type;
  std::string_view bytes;
  Shape shape;
  bool fortran_order = false;
};

struct Object;
using Tuple = std::vector<Object*>;

/// Text and bytes are both views of the pickle, and True and False are integers.
struct Object {
  std::variant<std::monostate, int64_t, std::string_view, Tuple, Name, Dtype, Ndarray> value;

  template <class T>
  const T& as() const {
    if (!std::holds_alternative<T>(value)) throw InputError("the pickle is not a plain array");
    return std::get<T>(value);
  }

  const Tuple& items(size_t least) const {
    if (as<Tuple>().size() < least) throw InputError("the pickle is not a plain array");
    return as<Tuple>();
  }

  Shape shape() const {
    Shape sides;
    for (const Object* side : as<Tuple>()) sides.push_back(side->as<int64_t>());
    return sides;
  }
};

Name name_of(std::string_view module, std::string_view name) {
  if (module == "numpy" && name == "dtype") return Name::kDtype;
  if (module == "numpy" && name == "ndarray") return Name::kNdarray;
  for (const std::string core : {"numpy.core.", "numpy._core."}) {
    if (module == core + "numeric" && name == "_frombuffer") return Name::kFromBuffer;
    if (module == core + "multiarray" && name == "_reconstruct") return Name::kReconstruct;
    if (module == core + "multiarray" && name == "scalar") return Name::kScalar;
  }
  throw InputError("the pickle names {}.{}; only plain NumPy arrays are read", excerpt(module),
                   excerpt(name));
}

/// What calling `name` would have made.
Object reduce(Name name, const Object& arguments) {
  switch (name) {
    case Name::kDtype:
      return {Dtype{std::string(arguments.items(1)[0]->as<std::string_view>().substr(0, 8))}};
    case Name::kFromBuffer: {
      const Tuple& a = arguments.items(4);
      const auto order = a[3]->as<std::string_view>();
      if (order != "C" && order != "F")
        throw InputError("the pickle's array is in neither C nor Fortran order");
      return {Ndarray{a[1]->as<Dtype>().code, a[0]->as<std::string_view>(), a[2]->shape(),
                      order == "F"}};
    }
    case Name::kScalar: {
      const Tuple& a = arguments.items(2);
      return {Ndarray{a[0]->as<Dtype>().code, a[1]->as<std::string_view>()}};
    }
    case Name::kReconstruct:
      return {Ndarray{}};  // Its state follows.
    default:
      throw InputError("the pickle is not a plain array");
  }
}

/// Gives a dtype its byte order, or an array its contents.
void build(Object& target, const Object& state) {
  if (auto* dtype = std::get_if<Dtype>(&target.value)) {
    dtype->code.insert(0, state.items(2)[1]->as<std::string_view>().substr(0, 1));
    return;
  }
  target.as<Ndarray>();
  const Tuple& s = state.items(5);
  target.value = Ndarray{s[2]->as<Dtype>().code, s[4]->as<std::string_view>(), s[1]->shape(),
                         s[3]->as<int64_t>() != 0};
}

class Machine {
 public:
  explicit Machine(std::string_view pickle) : in_(pickle, "the pickle") {}

  /// The result lives as long as the machine.
  const Object& run() {
    for (int count = 0; count < kMostOpcodes; ++count) {
      const uint8_t opcode = in_.byte();
      if (opcode == '.') return *pop();
      execute(opcode);
    }
    throw InputError("the pickle is too long to be a plain array");
  }

 private:
  // clang-format off
  void execute(uint8_t opcode) {
    switch (opcode) {
      case 0x80: in_.take(1); break;                                       // PROTO
      case 0x95: in_.take(8); break;                                       // FRAME
      case '(':  marks_.push_back(stack_.size()); break;                   // MARK
      case 0x94: memo_.emplace(memo_.size(), top()); break;                // MEMOIZE
      case 'q':  memo_[in_.byte()] = top(); break;                         // BINPUT
      case 'h':  recall(in_.byte()); break;                                // BINGET
      case 0x8c: case 'C': push_bytes(1); break;                           // SHORT_BIN…
      case 'X':  case 'B': push_bytes(4); break;                           // BINUNICODE, BINBYTES
      case 0x96: case 0x8e: push_bytes(8); break;                          // BYTEARRAY8, BINBYTES8
      case 'K':  push({int64_t{in_.byte()}}); break;                       // BININT1
      case 'M':  push({static_cast<int64_t>(in_.little_endian(2))}); break;
      case 'J':  push({int64_t{static_cast<int32_t>(in_.little_endian(4))}}); break;
      case 'N':  push({}); break;                                          // NONE
      case 0x88: push({int64_t{1}}); break;                                // NEWTRUE
      case 0x89: push({int64_t{0}}); break;                                // NEWFALSE
      case ')':  push_tuple(0); break;                                     // EMPTY_TUPLE
      case 0x85: case 0x86: case 0x87: push_tuple(opcode - 0x84); break;   // TUPLE1 to 3
      case 't':  push_tuple(marked()); break;                              // TUPLE
      case 'c':  read_name(); break;                                       // GLOBAL
      case 0x93: case 'R': case 'b': combine(opcode); break;
      default:
        throw InputError("the pickle has opcode {:#04x}; only plain NumPy arrays are read", opcode);
    }
  }
  // clang-format on

  /// STACK_GLOBAL, REDUCE and BUILD all take the two top objects.
  void combine(uint8_t opcode) {
    const Object& second = *pop();
    if (opcode == 'b') return build(*top(), second);
    const Object& first = *pop();
    if (opcode == 'R') return push(reduce(first.as<Name>(), second));
    push({name_of(first.as<std::string_view>(), second.as<std::string_view>())});
  }

  void read_name() {
    const std::string_view module = in_.line();
    push({name_of(module, in_.line())});
  }

  void push(Object object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }
  void push_bytes(int length_size) { push({in_.take(in_.little_endian(length_size))}); }

  void push_tuple(size_t count) {
    Tuple items;
    while (items.size() < count) items.push_back(pop());
    std::ranges::reverse(items);
    push({items});
  }

  void recall(size_t index) {
    require(memo_.contains(index));
    stack_.push_back(memo_.at(index));
  }

  /// How many objects lie above the last mark.
  size_t marked() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  Object* top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  Object* pop() {
    Object* const object = top();
    stack_.pop_back();
    return object;
  }

  static void require(bool holds) {
    if (!holds) throw InputError("the pickle is malformed");
  }

  Cursor in_;
  std::deque<Object> objects_;
  Tuple stack_;
  std::vector<size_t> marks_;
  std::map<size_t, Object*> memo_;
};

}  // namespace

Array unpickle_array(std::string_view pickle) {
  const Ndarray array = Machine(pickle).run().as<Ndarray>();
  return decode_numbers(array.type, array.bytes, array.shape, array.fortran_order);
}

Shape unpickle_shape(std::string_view pickle) { return Machine(pickle).run().shape(); }

}  // namespace reverie::data
