#include "converter/tflite/write/shared_scales.h"

#include "absl/container/flat_hash_map.h"

namespace liteconv::tflite {

void SharedScales::Drop(fb::ModelT& model) {
  absl::flat_hash_map<uint32_t, Place> first_by_buffer;
  for (size_t subgraph = 0; subgraph < model.subgraphs.size(); ++subgraph) {
    const auto& tensors = model.subgraphs[subgraph]->tensors;
    for (size_t tensor = 0; tensor < tensors.size(); ++tensor) {
      fb::QuantizationParametersT* own = tensors[tensor]->quantization.get();
      if (own == nullptr || own->scale.size() < 2) continue;
      const Place here{subgraph, tensor};
      const Place first = first_by_buffer.try_emplace(tensors[tensor]->buffer, here).first->second;
      const auto& known = *model.subgraphs[first.subgraph]->tensors[first.tensor]->quantization;
      if (&known == own || known.scale != own->scale || known.zero_point != own->zero_point) {
        continue;
      }
      own->scale = {0};
      own->zero_point = {0};
      repetitions_.push_back({here, first});
    }
  }
}

// Offsets only point forwards. The builder works backwards, so an earlier tensor lies further on.
void SharedScales::Link(uint8_t* tables) const {
  using Parameters = fb::QuantizationParameters;
  const auto table_at = [&](Place place) {
    const fb::SubGraph& subgraph = *fb::GetModel(tables)->subgraphs()->Get(place.subgraph);
    const void* parameters = subgraph.tensors()->Get(place.tensor)->quantization();
    return static_cast<const flatbuffers::Table*>(parameters);
  };
  for (const auto& [copy, original] : repetitions_) {
    for (const auto field : {Parameters::VT_SCALE, Parameters::VT_ZERO_POINT}) {
      const uint8_t* offset = table_at(copy)->GetAddressOf(field);
      const auto* vector = table_at(original)->GetPointer<const uint8_t*>(field);
      Assert(vector > offset, "shared scales lie before a tensor that refers to them");
      flatbuffers::WriteScalar<uint32_t>(tables + (offset - tables), vector - offset);
    }
  }
}

}  // namespace liteconv::tflite
