/** What runtimes say of a program's own mistakes. A match holds all that tells one such mistake from another. */
const OWN_WORDS: readonly RegExp[] = [
  // V8 and JavaScriptCore
  /Cannot (?:read|set|destructure) propert(?:y|ies) .*?(?:undefined|null)(?: \((?:reading|setting) '.*?'\))?/,
  /(?:undefined|null) is not an object(?: \(evaluating '.*?'\))?/,
  /\S{1,200} is not (?:a function|iterable|a constructor)\b/,
  /Cannot convert undefined or null to object|Cannot use 'in' operator|Cannot access '.*?' before initialization/,
  /Cannot convert object to primitive value|Cannot mix BigInt|Do not know how to serialize a BigInt/,
  /cannot be converted to a BigInt|Cannot convert .*? to a BigInt|Converting circular structure/,
  /Maximum call stack size exceeded|Invalid (?:typed array|array|string) length|Invalid count value|Invalid code point/,
  /Invalid time value|URI malformed|Reduce of empty array with no initial value|reduce of empty array/,
  /to(?:Fixed|Precision|Exponential|String)\(\) (?:digits |radix )?argument must be between/,
  /Assignment to constant variable|Cannot create property|Cannot assign to read only property/,
  /\b[A-Z]\w+\.prototype\.\w+ (?:argument|called on|requires|cannot)|Array length must be|^URI error$/m,
  /\w+Digits value is out of range/,
  /^[\w$]+ is not defined$|Can't find variable|Spread syntax requires|Cannot destructure|^Out of memory$/m,
  /The "\w+" argument must be (?:of type|an instance of)/,
  // Python
  /'\w+' object (?:has no attribute '\w+'|is not (?:subscriptable|iterable|callable)|cannot be interpreted|does not support)/,
  /'NoneType' object|object of type '\w+' has no len|unsupported operand type\(s\)|not supported between instances of/,
  /(?:list|string|tuple) (?:assignment )?index out of range|pop from (?:an )?empty|unhashable type|can only concatenate/,
  /(?:float|integer) (?:floor )?(?:division|modulo)(?: or modulo)? by zero|math (?:domain|range) error/,
  /maximum recursion depth exceeded|(?:too many|not enough) values to unpack|cannot access local variable/,
  /invalid literal for int\(\)|could not convert string to float|cannot convert float (?:NaN|infinity) to integer/,
  /(?:arg|iterable argument) is (?:an )?empty|codec can't (?:en|de)code|int too large to convert|range\(\) arg 3 must not/,
  // FastMCP passes on an exception's text alone, which for a KeyError is the key.
  /(?<=^Error (?:executing|calling) tool \S+ )(?:'.*'|division by zero)$/m,
  // Go and Rust
  /runtime error: [a-z ]+|assignment to entry in nil map|interface conversion: .*|\bpanic: .*/,
  /panicked at \S+|called `(?:Option|Result)::\w+\(\)` on an? `\w+` value|attempt to \w+ (?:with overflow|by zero)/,
  // The JVM and .NET
  /\b(?:java\.lang|System)\.\w+(?:Exception|Error)\b|\bNullPointerException\b|Object reference not set to an instance/,
  /\b(?:TypeError|RangeError|ReferenceError|KeyError|IndexError|AttributeError|NameError|ZeroDivisionError|OverflowError|AssertionError|UnboundLocalError)(?: \[\w+\])?: .*/,
];

const STACK_FRAME =
  /^\s+at (?:.* \()?\S+:\d+(?::\d+)?\)?$|^\s*File ".*", line \d+|Traceback \(most recent call last\)|^goroutine \d+ \[/gm;

const HEADLINE = /^(?:[\w.]*(?:Error|Exception)|error|fatal error)\b.*/gm;
/** Bun shows the code around a mistake, which may hold any words. */
const SOURCE_LINE = /^ *\d+ \| .*\n/gm;

/** A parser's complaint refuses an argument that is meant for it. For any other, text has leaked into the parser. */
const PARSERS: readonly (readonly [complaint: RegExp, meantFor: RegExp])[] = [
  [
    /Invalid regular expression|unterminated (?:subpattern|character set)|nothing to repeat at/,
    /regex|regular exp|pattern(?!":")/i,
  ],
  [/is not valid JSON|JSON Parse error|Unexpected end of JSON input|in JSON at position/, /json(?!-schema)/i],
];

export interface RuntimeError {
  /** The runtime's words, and the place that it names. */
  readonly words: string;
  /** The line of the text that says what went wrong. */
  readonly line: string;
}

function lineAround(text: string, index: number): string {
  const end = text.indexOf("\n", index);
  return text.slice(text.lastIndexOf("\n", index) + 1, end < 0 ? undefined : end).trim();
}

/**
 * Finds a runtime's own error in a text, unless it only echoes one of the `sent` texts.
 * `about` is what the tool says of itself.
 */
export function runtimeErrorIn(whole: string, sent: readonly string[], about = ""): RuntimeError | undefined {
  const text = whole.replace(SOURCE_LINE, "");
  const isOwn = (match: RegExpExecArray | null): match is RegExpExecArray =>
    match !== null &&
    !sent.some(
      (input) =>
        input.includes(match[0].trim()) || match[0].startsWith(`${input} is not`) || isEchoAt(text, match.index, input),
    );
  const leaks = PARSERS.filter(([, meantFor]) => !meantFor.test(about)).map(([complaint]) => complaint);
  const said = [...OWN_WORDS, ...leaks].map((words) => words.exec(text)).find(isOwn);
  const frames = [...text.matchAll(STACK_FRAME)].filter(isOwn);
  if (!said && frames.length === 0) return undefined;
  // Python puts the innermost frame and the message last, and the others put them first.
  const end = text.includes("Traceback (most") ? -1 : 0;
  const line = said
    ? lineAround(text, said.index)
    : ((text.match(HEADLINE) ?? text.trim().split("\n")).at(end) as string);
  return { words: `${said?.[0] ?? ""} ${frames.at(end)?.[0].trim() ?? ""}`.trim(), line };
}

const SHORTEST_ECHO = 8;

/** Whether a position lies in a copy of the input. */
function isEchoAt(text: string, index: number, input: string): boolean {
  const start = input.length >= SHORTEST_ECHO && /\s/.test(input) ? text.lastIndexOf(input, index) : -1;
  return start >= 0 && index < start + input.length;
}
