#include "inject/ptx/explain/poles.h"

#include <math.h>

#include "reports/model/float_format.h"

enum {
    MAX_DIVISORS = 3, // each keeps a register busy until the store
    MAX_STEPS = 256
};

// The search back from one store. It passes only values that have one definition, so a register
// that it meets still holds, at the store, what it held when it was used.
typedef struct {
    const Pedigree *pedigree;
    const Instance *home;
    Witnesses *witnesses;
    unsigned steps;
} Search;

// A value as the search meets it.
typedef struct {
    const Instance *instance;
    const Term *term;
    size_t used_at;      // the position of its last use in the store's own function
    ScalarType narrowed; // its type, if it is only moved and narrowed to half from here on
} Visit;

static uint32_t literal_traits(const Term *term, unsigned bytes) {
    uint32_t traits = 0;
    for (FloatFormat format = FORMAT_F64; format <= FORMAT_BF16; format++) {
        double value = format_decode(format, term->number);
        if (term->kind == TERM_NUMBER && format_scalar_bytes(format) == bytes && isinf(value)) {
            traits |= value < 0 ? TRAIT_NEG_INF_LITERAL : TRAIT_POS_INF_LITERAL;
        }
    }
    return traits;
}

// The literal Infs that the instruction takes as they are.
static uint32_t infinities_taken(const Pedigree *pedigree, const Action *action) {
    const Statement *statement = action->statement;
    uint32_t traits = 0;
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        unsigned bytes = opcode_operand_type(statement->opcode, i).bytes;
        for (size_t j = 0; j < operand->terms.count; j++) {
            const Term *term = &operand->terms.items[j];
            uint32_t held = lineage_of(pedigree, action->instance, term).traits;
            traits |= held & TRAIT_VARIABLE ? 0 : held | literal_traits(term, bytes);
        }
    }
    return opcode_is(statement->opcode, "mov selp st cvt or xor")
               ? traits & (TRAIT_NEG_INF_LITERAL | TRAIT_POS_INF_LITERAL)
               : 0;
}

// The math library selects +Inf for a result that is too large, too, but not by a test of equality.
static bool is_pole(uint32_t infinities, uint32_t choice) {
    return (choice & TRAIT_REGARDS) &&
           ((infinities & TRAIT_NEG_INF_LITERAL) || (infinities && (choice & TRAIT_EQUALITY)));
}

static bool selects_inf(const Pedigree *pedigree, const Action *action) {
    return is_pole(infinities_taken(pedigree, action), lineage_of_choice(pedigree, action));
}

// An Inf that is set first, and replaced unless a test fails, is selected by that test.
static bool keeps_inf(const Pedigree *pedigree, const Definition *last) {
    uint32_t infinities = 0;
    uint32_t choice = 0;
    for (const Definition *each = last; each; each = each->earlier) {
        infinities |= infinities_taken(pedigree, each->action);
        choice |= lineage_of_choice(pedigree, each->action);
    }
    return is_pole(infinities, choice);
}

// The operand that must not be zero, or NULL.
static const Term *divisor_of(const Statement *statement) {
    if (statement->opcode->types[0].kind != SCALAR_FLOAT || statement->operands.count < 2 ||
        !opcode_is(statement->opcode, "div rcp rsqrt lg2")) {
        return NULL;
    }
    const Term *last = statement->operands.items[statement->operands.count - 1].terms.items;
    return last->kind == TERM_NUMBER && last->number ? NULL : last;
}

void poles_find(const Pedigree *pedigree) {
    const Action *actions = pedigree->definitions.actions.items;
    for (size_t i = 0; i < pedigree->definitions.actions.count; i++) {
        lineage_add_to_results(pedigree, &actions[i],
                               (Lineage){0, infinities_taken(pedigree, &actions[i])});
    }
    for (size_t i = 0; i < pedigree->definitions.actions.count; i++) {
        if (divisor_of(actions[i].statement) || selects_inf(pedigree, &actions[i])) {
            lineage_add_to_results(pedigree, &actions[i], (Lineage){0, TRAIT_POLE});
        }
    }
    Analysis *analysis = pedigree->analysis;
    for (size_t i = 0; i < analysis->tree->symbol_count; i++) {
        if (keeps_inf(pedigree, pedigree->definitions.registers[i])) {
            flow_spread_lineage(&analysis->graph, &analysis->nodes[i], (Lineage){0, TRAIT_POLE});
        }
    }
}

static bool add_witness(Search *search, Visit visit, ScalarType type, bool is_divisor) {
    const Definition *last =
        definitions_of(&search->pedigree->definitions, visit.instance, visit.term);
    if (visit.instance != search->home || !last || last->action->position >= visit.used_at ||
        visit.term->symbol->is_nested || type.kind != SCALAR_FLOAT || type.format > FORMAT_F32 ||
        visit.term->symbol->type.bytes != format_scalar_bytes(type.format)) {
        return false;
    }
    Witnesses *witnesses = search->witnesses;
    size_t divisors = is_divisor;
    for (const Witness *each = witnesses->items; each < witnesses->items + witnesses->count;
         each++) {
        if (each->term->symbol == visit.term->symbol && each->is_divisor == is_divisor) {
            return true;
        }
        divisors += each->is_divisor;
    }
    if (witnesses->count == MAX_WITNESSES || divisors > MAX_DIVISORS) {
        return false;
    }
    witnesses->items[witnesses->count++] = (Witness){visit.term, type.format, is_divisor};
    return true;
}

static ScalarType narrowed_by(const Opcode *opcode, ScalarType later) {
    ScalarType to = opcode_operand_type(opcode, 0);
    if (opcode->role == ROLE_CONVERT && to.kind == SCALAR_FLOAT && to.format == FORMAT_F16) {
        return opcode_operand_type(opcode, 1);
    }
    return opcode_is(opcode, "mov st") ? later : (ScalarType){0};
}

static bool cover(Search *search, Visit visit);

// NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS bounds it
static bool cover_operands(Search *search, const Action *action, Visit visit) {
    const Statement *statement = action->statement;
    visit.instance = action->instance;
    visit.used_at = action->instance == search->home ? action->position : visit.used_at;
    visit.narrowed = narrowed_by(statement->opcode, visit.narrowed);
    const Term *divisor = divisor_of(statement);
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; operand->shape != SHAPE_ADDRESS && j < operand->terms.count; j++) {
            visit.term = &operand->terms.items[j];
            bool is_divisor = divisor && visit.term == divisor;
            bool may_pass_inf = !is_divisor || opcode_is(statement->opcode, "lg2");
            if ((is_divisor && !add_witness(search, visit, statement->opcode->types[0], true)) ||
                (may_pass_inf && !cover(search, visit))) {
                return false;
            }
        }
    }
    return true;
}

// Whether witnesses could be added for every pole that leads to the value.
// NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS bounds it
static bool cover(Search *search, Visit visit) {
    const Pedigree *pedigree = search->pedigree;
    if (!(lineage_of(pedigree, visit.instance, visit.term).traits & TRAIT_POLE) ||
        visit.term->symbol->type.kind == SCALAR_PREDICATE ||
        add_witness(search, visit, visit.narrowed, false)) {
        return true;
    }
    const Definition *only = definitions_of(&pedigree->definitions, visit.instance, visit.term);
    if (!only || only->earlier || ++search->steps > MAX_STEPS ||
        selects_inf(pedigree, only->action)) {
        return false;
    }
    const Action *action = only->action;
    const Opcode *opcode = action->statement->opcode;
    if (opcode->role == ROLE_LOAD) {
        action = definitions_sole_store(&pedigree->definitions, action->transfer);
    } else if (opcode->role > ROLE_BITWISE || opcode_is(opcode, "shfl redux mma wmma")) {
        return false;
    }
    return action && !selects_inf(pedigree, action) && cover_operands(search, action, visit);
}

bool poles_find_witnesses(const Pedigree *pedigree, const Action *store, Witnesses *witnesses) {
    Search search = {pedigree, store->instance, witnesses, 0};
    const Argument *value = statement_value(store->statement);
    bool is_covered = !selects_inf(pedigree, store);
    witnesses->count = 0;
    for (size_t i = 0; is_covered && i < value->terms.count; i++) {
        is_covered =
            cover(&search, (Visit){store->instance, &value->terms.items[i], store->position, {0}});
    }
    witnesses->count = is_covered ? witnesses->count : 0;
    return is_covered;
}
