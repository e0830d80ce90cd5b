declare module "saxen" {
  export type DecodeEntities = (text: string) => string;

  export class Parser {
    on(event: "openTag", listener: (name: string, attributes: () => Record<string, string>) => void): this;
    on(event: "closeTag" | "text" | "cdata", listener: (text: string) => void): this;
    write(xml: string): this;
    end(): void;
  }
  export const decode: DecodeEntities;
}
