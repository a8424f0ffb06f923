// Jumps, calls and the ways for a thread to end. The scheduler carries most of them out.
#include "tests/sim/ptx/instructions/instructions.h"
#include "tests/sim/ptx/machine/frame.h"

static void trap(Warp *warp, const Instruction *op, Lanes lanes) {
    machine_fault(warp, op, lanes_first(lanes), PTX_TRAP, "a trap");
}

static void give_way(Warp *warp, const Instruction *op, Lanes lanes) {
    (void)op, (void)lanes;
    warp->polls++;
}

// Every lane gets as much as the greediest asks for. in[1] is the alignment.
static void allocate_on_stack(Warp *warp, const Instruction *op, Lanes lanes) {
    uint64_t size = 0;
    FOR_EACH_LANE(lane, lanes) {
        size = type_maximum(TYPE_U64, size,
                            row_read(warp, op->in[0])[lane] & type_mask(op->mode.type));
    }
    uint64_t alignment = type_maximum(TYPE_U64, row_read(warp, op->in[1])[0], sizeof(uint64_t));
    row_fill(warp, op->out[0], frame_grow(warp, warp->frame, op, lanes, size, alignment), lanes);
}

static void save_stack(Warp *warp, const Instruction *op, Lanes lanes) {
    row_fill(warp, op->out[0], warp->frame->local_end, lanes);
}

// Lanes that are elsewhere in the call may still need what would be given back.
static void restore_stack(Warp *warp, const Instruction *op, Lanes lanes) {
    Frame *frame = warp->frame;
    uint64_t end = frame->local_start + frame->code->local_bytes;
    FOR_EACH_LANE(lane, lanes) {
        end =
            type_maximum(TYPE_U64, end, row_read(warp, op->in[0])[lane] & type_mask(op->mode.type));
    }
    if (lanes == frame->lanes && end < frame->local_end) {
        frame->local_end = end;
    }
}

static Text decode_name(Decoder *decoder) {
    const Term *term = decode_term(decoder);
    decode_require(decoder, term->kind == TERM_NAME, "expected a name");
    return term->name;
}

static void refer_to_labels(Decoder *decoder, const Text *labels, uint32_t count) {
    Builder *builder = decoder->builder;
    decoder->op.target_count = count;
    decoder->op.targets = BUMP_NEW(builder->kept, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        *BUMP_APPEND(&builder->scratch, builder->references, builder->reference_count) =
            (Reference){builder->scope, labels[i], decoder->op.line, &decoder->op.targets[i]};
    }
}

void control_decode_branch(Decoder *decoder) {
    decode_flag(decoder, "uni");
    decoder->op.flow = FLOW_JUMP;
    if (decode_opcode_among(decoder, "bra") == 0) {
        Text label = decode_name(decoder);
        refer_to_labels(decoder, &label, 1);
        return;
    }
    decode_required_choice(decoder, "idx");
    decode_input(decoder, TYPE_U32);
    Binding table = decode_binding(decoder, decode_name(decoder));
    decode_require(decoder, table.kind == BOUND_JUMP_TABLE, "expected a list of branch targets");
    refer_to_labels(decoder, table.labels, table.count);
}

static Slot slot_of(const Decoder *decoder, const Term *term) {
    Binding binding = decode_binding(decoder, term->name);
    decode_require(decoder, binding.kind == BOUND_SLOT, "arguments must be .param variables");
    return binding.slot;
}

void control_decode_call(Decoder *decoder) {
    Signature *signature = BUMP_NEW(decoder->builder->kept, Signature, 1);
    decoder->op.call = signature;
    decode_flag(decoder, "uni");
    if (decode_at(decoder, TERM_LIST)) {
        const Term *results = decode_term(decoder);
        decode_require(decoder, results->item_count == 1, "a call has one result at most");
        signature->result = slot_of(decoder, results->items);
    }
    const Term *callee = decode_term(decoder);
    if (decode_at(decoder, TERM_LIST)) {
        const Term *arguments = decode_term(decoder);
        for (size_t i = 0; i < arguments->item_count; i++) {
            *BUMP_APPEND(decoder->builder->kept, signature->arguments, signature->argument_count) =
                slot_of(decoder, &arguments->items[i]);
        }
    }
    Binding binding = decode_binding(decoder, callee->name);
    if (binding.kind == BOUND_REGISTER) {
        decode_name(decoder); // its prototype; the callee's own is checked at the call
    } else if (binding.symbol && !binding.symbol->is_defined &&
               system_call_decode(decoder, callee->name)) {
        return;
    }
    decode_add_input(decoder, decode_value(decoder, callee, TYPE_U64));
    decoder->op.flow = FLOW_CALL;
}

void control_decode_end(Decoder *decoder) {
    if (decode_opcode_among(decoder, "trap brkpt") >= 0) {
        decoder->op.execute = trap;
        return;
    }
    bool returns =
        decode_opcode_among(decoder, "exit ret") && !decoder->builder->function->is_kernel;
    decode_flag(decoder, "uni");
    decoder->op.flow = returns ? FLOW_RETURN : FLOW_EXIT;
}

void control_decode_sleep(Decoder *decoder) {
    decode_input(decoder, decode_type(decoder, "u32"));
    decoder->op.execute = give_way;
}

void control_decode_stack(Decoder *decoder) {
    Instruction *op = &decoder->op;
    op->mode.type = decode_type(decoder, "u32 u64");
    if (decode_opcode_among(decoder, "alloca") == 0) {
        decode_operands(decoder, op->mode.type, decoder->statement->term_count > 2 ? 2 : 1);
        op->execute = allocate_on_stack;
    } else if (decode_opcode_among(decoder, "stacksave") == 0) {
        decode_output(decoder);
        op->execute = save_stack;
    } else {
        decode_input(decoder, op->mode.type);
        op->execute = restore_stack;
    }
}
