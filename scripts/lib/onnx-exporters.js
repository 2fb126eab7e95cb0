// The libraries whose ONNX files the tests of ai.onnx.ml load.
import { join } from 'node:path';
import { condaEnvironment } from './conda.js';
import { PYTHON } from './toolchain.js';

/** Python with scikit-learn, XGBoost and LightGBM, their converters to ONNX, and ONNX Runtime. */
export async function classicalMlPython() {
  // skl2onnx does not import beside scikit-learn 1.10.
  const models = ['scikit-learn==1.8.0', 'xgboost-cpu==3.4.1', 'lightgbm==4.7.0'];
  const converters = ['skl2onnx==1.20.0', 'onnxmltools==1.16.0', 'onnx==1.24.0', 'onnxruntime==1.32.0'];
  const numerics = ['numpy==2.4.6', 'scipy==1.18.1', 'ml_dtypes==0.7.0', 'threadpoolctl==3.8.0', 'narwhals==2.31.0'];
  const formats = ['protobuf==7.37.1', 'flatbuffers==25.12.19', 'joblib==1.6.0', 'cloudpickle==3.1.3'];
  const wheels = [...models, ...converters, ...numerics, ...formats, 'packaging==25.0', 'typing_extensions==4.15.0'];
  return join(await condaEnvironment('classical-ml', [PYTHON, 'pip'], wheels), 'bin', 'python');
}
