// What Emscripten makes of src/bin/web.rs.

export interface Program {
  FS: {
    mkdirTree(path: string): void;
    mount(type: unknown, options: object, path: string): void;
    syncfs(populate: boolean, done: (error: unknown) => void): void;
    writeFile(path: string, data: Uint8Array): void;
  };
  IDBFS: unknown;
  HEAPU8: Uint8Array<ArrayBuffer>;
  HEAPF32: Float32Array<ArrayBuffer>;
  callMain(words: string[]): void;
  ccall(name: "undangle_send", result: null, types: ["string"], values: [string]): void;
  _undangle_frame(seconds: number): number;
  _undangle_mix(count: number, rate: number): number;
}

export default function instantiate(settings: object): Promise<Program>;
