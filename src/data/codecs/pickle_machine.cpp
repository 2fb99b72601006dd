#include "data/codecs/pickle_machine.h"

#include <bit>
#include <map>

#include "base/cursor.h"

namespace reverie::data::pickle {
namespace {

class Machine {
 public:
  Machine(std::string_view pickle, std::deque<Object>& objects,
          const std::function<void(const Name&)>& check)
      : in_(pickle, "the pickle"), objects_(objects), check_(check) {}

  const Object* run(int64_t most_opcodes) {
    for (int64_t count = 0; count < most_opcodes; ++count) {
      const uint8_t opcode = in_.byte();
      if (opcode == '.') return pop();
      execute(opcode);
    }
    throw InputError("the pickle is too long to be plain data");
  }

 private:
  // clang-format off
  void execute(uint8_t opcode) {
    switch (opcode) {
      case 0x80: in_.take(1); break;                                      // PROTO
      case 0x95: in_.take(8); break;                                      // FRAME
      case '(':  marks_.push_back(stack_.size()); break;                  // MARK
      case '0':  pop(); break;                                            // POP
      case '1':  pop(marked()); break;                                    // POP_MARK
      case 0x94: memo_.emplace(memo_.size(), top()); break;               // MEMOIZE
      case 'q':  memo_[in_.byte()] = top(); break;                        // BINPUT
      case 'r':  memo_[in_.little_endian(4)] = top(); break;              // LONG_BINPUT
      case 'h':  recall(in_.byte()); break;                               // BINGET
      case 'j':  recall(in_.little_endian(4)); break;                     // LONG_BINGET
      case 0x8c: case 'C': push_bytes(1); break;                          // SHORT_BIN…
      case 'X':  case 'B': push_bytes(4); break;                          // BINUNICODE, BINBYTES
      case 0x8d: case 0x8e: case 0x96: push_bytes(8); break;              // …8
      case 'K':  push({int64_t{in_.byte()}}); break;                      // BININT1
      case 'M':  push({static_cast<int64_t>(in_.little_endian(2))}); break;
      case 'J':  push_integer(4); break;                                  // BININT
      case 0x8a: push_integer(in_.byte()); break;                         // LONG1
      case 'G':  push({std::bit_cast<double>(in_.big_endian(8))}); break; // BINFLOAT
      case 'N':  push({}); break;                                         // NONE
      case 0x88: case 0x89: push({opcode == 0x88}); break;                // NEWTRUE, NEWFALSE
      case ')':  case ']': case 0x8f: push({List()}); break;              // EMPTY_TUPLE, _LIST, _SET
      case '}':  push({Dict()}); break;                                   // EMPTY_DICT
      case 0x85: case 0x86: case 0x87: push({List(), pop(opcode - 0x84)}); break;  // TUPLE1 to 3
      case 't':  case 0x91: push({List(), pop(marked())}); break;         // TUPLE, FROZENSET
      case 'a':  add_items(1); break;                                     // APPEND
      case 's':  add_items(2); break;                                     // SETITEM
      case 'e':  case 'u': case 0x90: add_items(marked()); break;         // APPENDS, SETITEMS, ADDITEMS
      case 'c':  push_name({in_.line(), in_.line()}); break;              // GLOBAL
      case 0x92: pop(); combine('R'); break;                              // NEWOBJ_EX
      case 0x93: case 'R': case 0x81: case 'b': combine(opcode); break;
      default:
        throw InputError("the pickle has opcode {:#04x}; only plain data is read", opcode);
    }
  }
  // clang-format on

  /// STACK_GLOBAL, REDUCE, NEWOBJ and BUILD all take the two top objects.
  void combine(uint8_t opcode) {
    const Object* const second = pop();
    if (opcode == 'b') {
      top()->state = second;
    } else if (opcode == 0x93) {
      push_name({.module = text_of(*pop()), .name = text_of(*second)});
    } else {
      push({Call{.function = pop(), .arguments = second}});
    }
  }

  static std::string_view text_of(const Object& object) {
    require(std::holds_alternative<std::string_view>(object.value));
    return std::get<std::string_view>(object.value);
  }

  void push(Object object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }
  void push_bytes(int length_size) { push({in_.take(in_.little_endian(length_size))}); }

  void push_name(const Name& name) {
    check_(name);
    push({name});
  }

  /// Pushes an integer of `size` bytes, or None if the integer needs more than 64 bits.
  void push_integer(int size) {
    Cursor digits(in_.take(size), "the pickle");
    if (size > 8) return push({});
    const int unused = (64 - 8 * size) % 64;
    push({static_cast<int64_t>(digits.little_endian(size) << unused) >> unused});
  }

  void add_items(size_t count) {
    const std::vector<const Object*> items = pop(count);
    top()->items.insert(top()->items.end(), items.begin(), items.end());
  }

  void recall(size_t index) {
    require(memo_.contains(index));
    stack_.push_back(memo_.at(index));
  }

  /// Pops the last MARK, and returns the number of objects above it on the stack.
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

  std::vector<const Object*> pop(size_t count) {
    require(count <= stack_.size());
    std::vector<const Object*> items(stack_.end() - static_cast<int64_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  static void require(bool holds) {
    if (!holds) throw InputError("the pickle is malformed");
  }

  Cursor in_;
  std::deque<Object>& objects_;
  const std::function<void(const Name&)>& check_;
  std::vector<Object*> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, Object*> memo_;
};

}  // namespace

Document::Document(std::string_view pickle, int64_t most_opcodes,
                   const std::function<void(const Name&)>& check)
    : root(Machine(pickle, objects, check).run(most_opcodes)) {}

}  // namespace reverie::data::pickle
