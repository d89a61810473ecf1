/* A model on sparse grids, written by `opticom export`. It is C99 and C++11, with no state or heap.
 * Compile it without -ffast-math, since NaN marks a missing value. Only a log link or classes call the maths library.
 *
 * x holds the inputs in the order of opticom_input_names: NaN for a missing value, seconds since 1970 for a time,
 * and for a label the number that opticom_label gives. */

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define opticom_ZEROS = {}
#else
#define opticom_ZEROS
#endif

extern const int opticom_input_count;
extern const char *const opticom_input_names[];
/* The outputs are the targets, the quantiles or the classes. */
extern const int opticom_output_count;
extern const char *const opticom_output_names[];

/* The prediction for an exposure of 1: the first target, the quantile nearest to 0.5, or the likeliest class's index. */
double opticom_predict(const double *x);
/* Writes each target, each quantile or each class's probability. */
void opticom_predict_all(const double *x, double *out);
/* The prediction, and in gradient[i] its derivative by x[i]. That is 0 for a label or a missing value.
 * A classifier gives the log-odds of the second of two classes, or of the first of more. */
double opticom_gradient(const double *x, double *gradient);
/* The same for any output. */
double opticom_gradient_of(int output, const double *x, double *gradient);
/* The index of a UTF-8 label of that input, or -1 if training never saw it. */
int opticom_label(int input, const char *label);
/* The number of test vectors on which this build differs from opticom itself. */
int opticom_self_test(void);

#ifdef __cplusplus
}
#endif

/* `first` and `count` select from the labels. An input without a trend has a span of 0. */
struct opticom_input { uint32_t first, count; double min, max, span; };
/* A warp's knots, then its values, start at numbers[first]; so do a label feature's coordinates and a cycle's
 * period. The kinds are 'n'umber, 'l'abel, 'c'ycle and 'w'eekday. */
struct opticom_feature { char kind; uint32_t input, first, count; double missing, unseen; };
/* `size` counts labels, or the cells of a line. */
struct opticom_axis { uint32_t feature, stride, size, missing; };
/* The label axes, then the lines, start at axes[first]. A sparse grid lists its `stored` nodes in rising order. */
struct opticom_grid {
    double coefficient;
    uint32_t first, labels, lines, multilinear, stored;
    const uint32_t *nodes;
    const float *singles;
    const double *doubles;
};
/* `first` and `count` select from the grids. Their sum gives a 't'arget, a 'q'uantile or a 'c'lass's log-odds. */
struct opticom_head { uint32_t first, count, logged; double offset, shift, floor, ceiling; };
struct opticom_test { const double *x, *gradient, *outputs; };

/* The model. */
@TABLES@
/* Tables hold DBL_MAX for NaN, since NAN is no constant to some compilers. */
static double opticom_stored(double x) { return x < DBL_MAX ? x : (double)NAN; }
static double opticom_abs(double x) { return x < 0 ? -x : x; }
static double opticom_clamp(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

static double opticom_warp(const struct opticom_feature *feature, double x, double *slope)
{
    const double *knots = opticom_numbers + feature->first, *values = knots + feature->count;
    double inside = opticom_clamp(x, knots[0], knots[feature->count - 1]), rate;
    uint32_t low = 0, high = feature->count - 1;
    *slope = 0;
    if (high == 0) return values[0];
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (knots[middle] <= inside) low = middle; else high = middle;
    }
    rate = (values[high] - values[low]) / (knots[high] - knots[low]);
    if (inside == x) *slope = rate;
    return inside == knots[high] ? values[high] : values[low] + rate * (inside - knots[low]);
}

static double opticom_floor(double x)
{
    double whole = opticom_abs(x) < 4e15 ? (double)(int64_t)x : x;
    return whole > x ? whole - 1 : whole;
}

static double opticom_rest(double x, double period) { return x - opticom_floor(x / period) * period; }

/* The coordinate of one feature, and its derivative by its input. */
static double opticom_coordinate(const struct opticom_feature *feature, const double *x, double *slope)
{
    double value = x[feature->input];
    *slope = 0;
    if (value != value) return opticom_stored(feature->missing);
    if (feature->kind == 'n') return opticom_warp(feature, value, slope);
    if (feature->kind == 'w') return opticom_rest(opticom_floor(value / 86400) + 3, 7);
    if (feature->kind == 'c') {
        *slope = 1 / opticom_numbers[feature->first];
        return opticom_rest(value, opticom_numbers[feature->first]) / opticom_numbers[feature->first];
    }
    if (value < 0 || value >= feature->count) return opticom_stored(feature->unseen);
    return opticom_stored(opticom_numbers[feature->first + (uint32_t)value]);
}

static double opticom_node(const struct opticom_grid *grid, uint32_t node)
{
    if (grid->nodes) {
        uint32_t low = 0, count = grid->stored;
        for (; count > 1; count -= count / 2) low += grid->nodes[low + count / 2] <= node ? count / 2 : 0;
        if (count == 0 || grid->nodes[low] != node) return 0;
        node = low;
    }
    return grid->singles ? (double)grid->singles[node] : grid->doubles[node];
}

/* Multilinear interpolation along `count` lines. Adds `weight` times the derivatives by the shares to `slopes`. */
static double opticom_cell(const struct opticom_grid *grid, uint32_t node, const struct opticom_axis *lines,
                           uint32_t count, const double *shares, double weight, double *slopes)
{
    double low, high;
    if (count == 0) return opticom_node(grid, node);
    low = opticom_cell(grid, node, lines + 1, count - 1, shares + 1, weight * (1 - *shares), slopes + 1);
    high = opticom_cell(grid, node + lines->stride, lines + 1, count - 1, shares + 1, weight * *shares, slopes + 1);
    *slopes += weight * (high - low);
    return low + *shares * (high - low);
}

/* Linear interpolation in the Kuhn simplex, which steps along the lines in the order of falling shares. */
static double opticom_simplex(const struct opticom_grid *grid, uint32_t node, const struct opticom_axis *lines,
                              const double *shares, double *slopes)
{
    uint32_t order[opticom_LINES + 1] = {0}, i, j;
    double vertex = opticom_node(grid, node), value = vertex;
    for (i = 0; i < grid->lines; i++) {
        for (j = i; j > 0 && shares[order[j - 1]] < shares[i]; j--) order[j] = order[j - 1];
        order[j] = i;
    }
    for (i = 0; i < grid->lines; i++) {
        double before = vertex;
        node += lines[order[i]].stride;
        vertex = opticom_node(grid, node);
        slopes[order[i]] = vertex - before;
        value += shares[order[i]] * (vertex - before);
    }
    return value;
}

/* The node at or below `position`, up to `last`, which NaN also gives. */
static uint32_t opticom_index(double position, uint32_t last)
{
    return position < last ? (position > 0 ? (uint32_t)position : 0) : last;
}

/* One grid's term at the coordinates u. Adds its derivatives by them to `by_u`. */
static double opticom_term(const struct opticom_grid *grid, const double *u, double *by_u)
{
    const struct opticom_axis *labels = opticom_axes + grid->first, *lines = labels + grid->labels;
    double shares[opticom_LINES + 1] = {0}, slopes[opticom_LINES + 1] = {0}, value;
    uint32_t node = 0, i;
    for (i = 0; i < grid->labels; i++) node += opticom_index(u[labels[i].feature], labels[i].size) * labels[i].stride;
    for (i = 0; i < grid->lines; i++) {
        double position = u[lines[i].feature] * lines[i].size;
        uint32_t cell = opticom_index(position, lines[i].size - 1);
        shares[i] = position != position ? 1 : opticom_clamp(position - cell, 0, 1);
        node += (cell + (position != position ? lines[i].missing : 0)) * lines[i].stride;
    }
    value = grid->multilinear ? opticom_cell(grid, node, lines, grid->lines, shares, 1, slopes)
                              : opticom_simplex(grid, node, lines, shares, slopes);
    for (i = 0; i < grid->lines; i++) {
        uint32_t feature = lines[i].feature;
        if (u[feature] >= 0 && u[feature] <= 1) by_u[feature] += grid->coefficient * lines[i].size * slopes[i];
    }
    return grid->coefficient * value;
}

/* A head's value that holds the edge value outside the training range, and its gradient. */
static double opticom_held(const struct opticom_head *head, const double *x, double *gradient)
{
    double u[opticom_FEATURES + 1] = {0}, slopes[opticom_FEATURES + 1] = {0}, by_u[opticom_FEATURES + 1] = {0};
    double sum = 0, value, by_sum;
    int i;
    for (i = 0; i < opticom_FEATURES; i++) u[i] = opticom_coordinate(opticom_features + i, x, slopes + i);
    for (i = 0; i < (int)head->count; i++) sum += opticom_term(opticom_grids + head->first + i, u, by_u);
    by_sum = head->logged ? opticom_exp(head->offset + sum) : 1;
    value = head->logged ? by_sum - head->shift : head->offset + sum;
    if (value < head->floor || value > head->ceiling) by_sum = 0;
    for (i = 0; i < opticom_INPUTS; i++) gradient[i] = 0;
    for (i = 0; i < opticom_FEATURES; i++) gradient[opticom_features[i].input] += by_sum * by_u[i] * slopes[i];
    return opticom_clamp(value, head->floor, head->ceiling);
}

static double opticom_value(const struct opticom_head *head, const double *x, double *gradient)
{
    double at_edge[opticom_INPUTS + 1], moved[opticom_INPUTS + 1] = {0}, at_moved[opticom_INPUTS + 1];
    double held = opticom_held(head, x, at_edge), prediction = held;
    int i, j;
    for (i = 0; i < opticom_INPUTS; i++) {
        moved[i] = x[i];
        gradient[i] = at_edge[i];
    }
    /* Linear extrapolation continues the trend over the last `span` of each input that lies outside. */
    for (i = 0; i < opticom_INPUTS; i++) {
        const struct opticom_input *input = opticom_inputs + i;
        double edge = opticom_clamp(moved[i], input->min, input->max), value = moved[i], beyond = value - edge;
        double times, trend;
        if (!(input->span > 0 && beyond != 0 && opticom_abs(beyond) < HUGE_VAL)) continue;
        moved[i] = beyond > 0 ? edge - input->span : edge + input->span;
        times = opticom_abs(beyond) / input->span;
        trend = times * (held - opticom_held(head, moved, at_moved));
        moved[i] = value;
        prediction += trend;
        for (j = 0; j < opticom_INPUTS; j++) gradient[j] += j == i ? trend / beyond : times * (at_edge[j] - at_moved[j]);
    }
    if (!(prediction < head->floor)) return prediction;
    for (i = 0; i < opticom_INPUTS; i++) gradient[i] = 0;
    return head->floor;
}

/* Each output's head and its value. Quantiles are sorted, and the first of two classes has none, and the value 0. */
static void opticom_values(const double *x, int *heads, double *values)
{
    double gradient[opticom_INPUTS + 1];
    int i, j;
    for (i = 0; i < opticom_OUTPUTS; i++) {
        int head = i + opticom_HEADS - opticom_OUTPUTS;
        double value = head < 0 ? 0 : opticom_value(opticom_heads + head, x, gradient);
        for (j = i; opticom_response == 'q' && j > 0 && values[j - 1] > value; j--) {
            heads[j] = heads[j - 1];
            values[j] = values[j - 1];
        }
        heads[j] = head;
        values[j] = value;
    }
}

static int opticom_largest(const double *values)
{
    int largest = 0, i;
    for (i = 1; i < opticom_OUTPUTS; i++) largest = values[i] > values[largest] ? i : largest;
    return largest;
}

void opticom_predict_all(const double *x, double *out)
{
    int heads[opticom_OUTPUTS], i;
    double largest, total = 0;
    opticom_values(x, heads, out);
    if (opticom_response != 'c') return;
    largest = out[opticom_largest(out)];
    for (i = 0; i < opticom_OUTPUTS; i++) total += out[i] = opticom_exp(out[i] - largest);
    for (i = 0; i < opticom_OUTPUTS; i++) out[i] /= total;
}

double opticom_predict(const double *x)
{
    double out[opticom_OUTPUTS];
    opticom_predict_all(x, out);
    return opticom_response == 'c' ? opticom_largest(out) : out[opticom_LEAD];
}

double opticom_gradient_of(int output, const double *x, double *gradient)
{
    int heads[opticom_OUTPUTS], head = output + opticom_HEADS - opticom_OUTPUTS, i;
    double values[opticom_OUTPUTS];
    for (i = 0; i < opticom_INPUTS; i++) gradient[i] = 0;
    if (head < 0 || head >= opticom_HEADS) return 0;
    if (opticom_response == 'q') {
        opticom_values(x, heads, values);
        head = heads[output];
    }
    return opticom_value(opticom_heads + head, x, gradient);
}

double opticom_gradient(const double *x, double *gradient)
{
    return opticom_gradient_of(opticom_LEAD + opticom_OUTPUTS - opticom_HEADS, x, gradient);
}

int opticom_label(int input, const char *label)
{
    uint32_t low = 0, high = input >= 0 && input < opticom_INPUTS ? opticom_inputs[input].count : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const char *known = opticom_labels[opticom_inputs[input].first + middle], *given = label;
        for (; *known && *known == *given; known++) given++;
        if (*known == *given) return (int)middle;
        if ((unsigned char)*known < (unsigned char)*given) low = middle + 1; else high = middle;
    }
    return -1;
}

int opticom_self_test(void)
{
    int failures = 0, t, i;
    for (t = 0; t < opticom_TESTS; t++) {
        const struct opticom_test *test = opticom_tests + t;
        double x[opticom_INPUTS + 1] = {0}, gradient[opticom_INPUTS + 1];
        double out[opticom_OUTPUTS], size = opticom_scale;
        int right = 1;
        for (i = 0; i < opticom_INPUTS; i++) x[i] = opticom_stored(test->x[i]);
        opticom_predict_all(x, out);
        opticom_gradient(x, gradient);
        for (i = 0; i < opticom_OUTPUTS; i++) {
            right &= opticom_abs(out[i] - test->outputs[i]) <= 1e-9 * (size + opticom_abs(test->outputs[i]));
        }
        for (i = 0; i < opticom_INPUTS; i++) {
            double range = opticom_inputs[i].max - opticom_inputs[i].min, wanted = test->gradient[i];
            right &= opticom_abs(gradient[i] - wanted) * range <= 1e-7 * (size + opticom_abs(wanted) * range);
        }
        failures += !right;
    }
    return failures;
}
