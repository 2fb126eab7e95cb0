export * from 'tensorweft/ort';
