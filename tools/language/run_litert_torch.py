"""Converts a Hugging Face folder with litert-torch: FOLDER RECIPE CONTEXT OUTPUT_FOLDER."""

import sys

from litert_torch.generative.export_hf.export import export

if __name__ == "__main__":
    folder, recipe, context, output = sys.argv[1:]
    export(
        folder,
        output,
        prefill_lengths=[128],
        cache_length=int(context),
        quantization_recipe=recipe,
    )
