// WebGPU's constants. Outside a browser their globals exist only if the program has installed them.
export const MAP_READ = 0x1;
export const COPY_SRC = 0x4;
export const COPY_DST = 0x8;
export const VERTEX = 0x20;
export const UNIFORM = 0x40;
export const STORAGE = 0x80;
export const QUERY_RESOLVE = 0x200;

export const TEXTURE_COPY_SRC = 0x1;
export const TEXTURE_COPY_DST = 0x2;
export const RENDER_ATTACHMENT = 0x10;

export const COMPUTE_STAGE = 0x4;
export const MAP_MODE_READ = 0x1;
