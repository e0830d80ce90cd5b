/** The file is imported as text. */
declare const source: string;
export = source;
