import { expect, test } from "bun:test";
import { symptomOf } from "../../src/steps/checks/symptom.ts";

const symptomFor = (text) =>
  symptomOf(
    { response: { kind: "result", result: { isError: true, content: [{ type: "text", text }] } } },
    { args: {} },
  );

test.each([
  ["Python", "Object of type datetime is not JSON serializable"],
  ["Python", "keys must be str, int, float, bool or None, not tuple"],
  ["Python", "Out of range float values are not JSON compliant: nan"],
  ["pydantic", "Unable to serialize unknown type: <class 'object'>"],
  ["pydantic", "Error serializing to JSON: ValueError: Circular reference detected (id repeated)"],
  ["Go", "json: unsupported type: chan int"],
  ["Go", "json: unsupported type: map[interface {}]interface {}"],
  ["Go", "json: unsupported value: +Inf"],
  ["Go", "json: unsupported value: encountered a cycle via *main.Node"],
  ["serde", "cannot serialize tagged newtype variant Shape::Circle containing a float"],
  ["serde_json", "float key must be finite (got NaN or +/-inf)"],
  ["serde_json", 'Error("key must be a string", line: 0, column: 0)'],
  ["Jackson", "No serializer found for class shop.Cart and no properties discovered to create BeanSerializer"],
  ["Jackson", "Infinite recursion (StackOverflowError)"],
  ["Jackson", "Java 8 date/time type `java.time.Instant` not supported by default: add Module"],
  ["Gson", "NaN is not a valid double value as per JSON specification."],
  [".NET", "A possible object cycle was detected."],
  [".NET", ".NET number values such as positive and negative infinity cannot be written as valid JSON."],
  [".NET", "Serialization and deserialization of 'System.IntPtr' instances is not supported."],
  ["Json.NET", "Self referencing loop detected for property 'Cart' with type 'Shop.Cart'."],
])("what %s cannot write as JSON is an internal error: %s", (_, words) => {
  expect(symptomFor(`the call failed: ${words}`)?.kind).toBe("internal-error");
});

test.each([
  "metadata is not JSON serializable",
  "key must be a string",
  "key must be a string at line 1 column 2",
  "Circular reference detected between tasks 1 and 2",
  "a cycle was detected in the dependencies",
  "unsupported type: pdf",
  "config.json: unsupported type: function",
  "json: unsupported value: maybe",
  "json: cannot unmarshal string into Go struct field Args.count of type int",
  "invalid type: integer `1`, expected a string",
  'Cannot deserialize value of type `int` from String "x"',
  "The JSON value could not be converted to System.Int32. Path: $.count",
  "Input should be a valid string [type=string_type, input_value=1, input_type=int]",
])("%j is a clear refusal", (words) => {
  expect(symptomFor(words)).toBeUndefined();
});

test("two types that cannot be written are two causes", () => {
  const [first, second] = ["set", "bytes"].map((type) => symptomFor(`Object of type ${type} is not JSON serializable`));
  expect(first.cause).not.toBe(second.cause);
});
