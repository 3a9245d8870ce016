package llmtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// TrainedContext is the context length that the generated model declares.
const TrainedContext = 8192

const (
	width     = 64
	ffnWidth  = 128
	alignment = 32
)

// GGUF's codes for the types of metadata.
const (
	typeUint32  uint32 = 4
	typeInt32   uint32 = 5
	typeFloat32 uint32 = 6
	typeString  uint32 = 8
	typeArray   uint32 = 9
)

// A section is a list of entries in a GGUF file.
type section struct {
	bytes.Buffer
	entries uint64
}

func put[T uint32 | uint64 | int32 | float32](s *section, numbers ...T) {
	_ = binary.Write(s, binary.LittleEndian, numbers) // a Buffer cannot fail
}

func (s *section) text(text string) {
	put(s, uint64(len(text)))
	s.WriteString(text)
}

// entry begins an entry, whose name is followed by codes.
func (s *section) entry(name string, codes ...uint32) {
	s.entries++
	s.text(name)
	put(s, codes...)
}

// GGUF returns a one-layer llama with random weights and a token for each byte.
// It writes noise, but a real server loads it, counts its tokens and holds it to a grammar.
func GGUF() []byte {
	pieces, kinds := vocabulary()
	meta := metadata(pieces, kinds)
	index, weights := tensors(uint64(len(pieces)))
	var file section
	file.WriteString("GGUF")
	put(&file, uint32(3))
	put(&file, index.entries, meta.entries)
	file.Write(meta.Bytes())
	file.Write(index.Bytes())
	file.Write(make([]byte, -file.Len()&(alignment-1)))
	file.Write(weights.Bytes())
	return file.Bytes()
}

func vocabulary() (pieces []string, kinds []int32) {
	const normal, unknown, control, rawByte = 1, 2, 3, 6
	pieces, kinds = []string{"<unk>", "<s>", "</s>", "▁"}, []int32{unknown, control, control, normal}
	for b := range 256 {
		pieces, kinds = append(pieces, fmt.Sprintf("<0x%02X>", b)), append(kinds, rawByte)
	}
	for c := '!'; c <= '~'; c++ {
		pieces, kinds = append(pieces, string(c)), append(kinds, normal)
	}
	return pieces, kinds
}

func metadata(pieces []string, kinds []int32) *section {
	s := new(section)
	for _, name := range []string{"general.architecture", "tokenizer.ggml.model"} {
		s.entry(name, typeString)
		s.text("llama")
	}
	s.entry("general.file_type", typeUint32, 0) // 32-bit floats
	s.entry("llama.context_length", typeUint32, TrainedContext)
	s.entry("llama.block_count", typeUint32, 1)
	s.entry("llama.embedding_length", typeUint32, width)
	s.entry("llama.feed_forward_length", typeUint32, ffnWidth)
	s.entry("llama.rope.dimension_count", typeUint32, width)
	s.entry("llama.attention.head_count", typeUint32, 1)
	s.entry("llama.attention.head_count_kv", typeUint32, 1)
	s.entry("llama.attention.layer_norm_rms_epsilon", typeFloat32)
	put(s, float32(1e-5))
	s.entry("tokenizer.ggml.bos_token_id", typeUint32, 1)
	s.entry("tokenizer.ggml.eos_token_id", typeUint32, 2)
	list := func(name string, of uint32) {
		s.entry("tokenizer.ggml."+name, typeArray, of)
		put(s, uint64(len(pieces)))
	}
	list("tokens", typeString)
	for _, piece := range pieces {
		s.text(piece)
	}
	list("scores", typeFloat32)
	put(s, make([]float32, len(pieces))...)
	list("token_type", typeInt32)
	put(s, kinds...)
	return s
}

func tensors(tokens uint64) (index, weights *section) {
	index, weights = new(section), new(section)
	random := rand.New(rand.NewPCG(1, 1))
	add := func(name string, shape ...uint64) {
		index.entry(name+".weight", uint32(len(shape)))
		put(index, shape...)
		put(index, uint32(0)) // 32-bit floats
		put(index, uint64(weights.Len()))
	}
	norm := func(name string) {
		add(name, width)
		for range width {
			put(weights, float32(1))
		}
	}
	matrix := func(name string, in, out uint64) {
		add(name, in, out)
		for range in * out {
			put(weights, float32(random.NormFloat64()/20))
		}
	}
	matrix("token_embd", width, tokens)
	norm("blk.0.attn_norm")
	for _, name := range []string{"q", "k", "v", "output"} {
		matrix("blk.0.attn_"+name, width, width)
	}
	norm("blk.0.ffn_norm")
	matrix("blk.0.ffn_gate", width, ffnWidth)
	matrix("blk.0.ffn_up", width, ffnWidth)
	matrix("blk.0.ffn_down", ffnWidth, width)
	norm("output_norm")
	matrix("output", width, tokens)
	return index, weights
}
