out uvec4 result;

void main() { result = uvec4(output_elements(OUT_SHIFT)); }
