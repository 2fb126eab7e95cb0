/** The model that the command and the demo page download from Hugging Face. */
export const DEFAULT_MODEL = {
  repository: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  files: ['config.json', 'generation_config.json', 'tokenizer_config.json', 'tokenizer.json', 'model.safetensors'],
};
