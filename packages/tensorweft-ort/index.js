import * as ort from 'tensorweft/ort';

export * from 'tensorweft/ort';
export default ort;
