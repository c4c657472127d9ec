/* What Lua would leave to the platform, so that a script does the same on each and in any locale. */

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Two C libraries can disagree in a last digit, so these come from `math.rs`. The rest have one right answer. */
#if defined(UNDANGLE_MATH)
double undangle_acos(double), undangle_asin(double), undangle_atan2(double, double), undangle_cos(double),
    undangle_cosh(double), undangle_exp(double), undangle_log(double), undangle_log10(double), undangle_log2(double),
    undangle_pow(double, double), undangle_sin(double), undangle_sinh(double), undangle_tan(double),
    undangle_tanh(double);

#define acos undangle_acos
#define asin undangle_asin
#define atan2 undangle_atan2
#define cos undangle_cos
#define cosh undangle_cosh
#define exp undangle_exp
#define log undangle_log
#define log10 undangle_log10
#define log2 undangle_log2
#define pow undangle_pow
#define sin undangle_sin
#define sinh undangle_sinh
#define tan undangle_tan
#define tanh undangle_tanh
#endif

/* Processors differ in the sign that they give a NaN. */
static double with_plain_nan(double number) { return isnan(number) ? fabs(NAN) : number; }

/* The locale's decimal point, or null if that is a full stop. */
static const char *foreign_point(void) {
  const char *point = localeconv()->decimal_point;
  return strcmp(point, ".") == 0 ? NULL : point;
}

static int format_float(char *text, size_t size, const char *format, double number) {
  const int length = snprintf(text, size, format, with_plain_nan(number));
  const char *point = foreign_point();
  char *found = point ? strstr(text, point) : NULL;
  if (!found) return length;
  const size_t width = strlen(point);
  *found = '.';
  memmove(found + 1, found + width, strlen(found + width) + 1);
  return length - (int)width + 1;
}

static double parse_float(const char *text, char **end) {
  const char *point = foreign_point();
  if (!point) return strtod(text, end);
  char copy[256], *copy_end;
  const size_t whole = strcspn(text, ".");
  const int length = text[whole] ? snprintf(copy, sizeof copy, "%.*s%s%s", (int)whole, text, point, text + whole + 1)
                                 : snprintf(copy, sizeof copy, "%s", text);
  *end = (char *)text;
  if (length >= (int)sizeof copy || strstr(text, point)) return 0;
  const double number = strtod(copy, &copy_end);
  const size_t taken = (size_t)(copy_end - copy);
  *end += taken > whole ? taken - strlen(point) + 1 : taken;
  return number;
}

#undef lua_getlocaledecpoint
#define lua_getlocaledecpoint() '.'
#undef lua_number2str
#define lua_number2str(text, size, number) format_float(text, size, LUA_NUMBER_FMT, number)
#undef lua_number2strx
#define lua_number2strx(L, text, size, format, number) ((void)L, format_float(text, size, format, number))
#undef lua_str2number
#define lua_str2number(text, end) parse_float(text, end)

/* Strings are ordered by their bytes, and only ASCII has letters. */
#define strcoll strcmp

static int is_between(int c, int first, int last) { return first <= c && c <= last; }
static int is_letter(int c) { return is_between(c | ' ', 'a', 'z'); }
static int is_letter_or_digit(int c) { return is_letter(c) || is_between(c, '0', '9'); }
static int is_space(int c) { return c == ' ' || is_between(c, '\t', '\r'); }
static int is_control(int c) { return is_between(c, 0, 31) || c == 127; }
static int is_punctuation(int c) { return is_between(c, '!', '~') && !is_letter_or_digit(c); }
static int to_lower(int c) { return is_letter(c) ? c | ' ' : c; }
static int to_upper(int c) { return is_letter(c) ? c & ~' ' : c; }

#undef isalnum
#undef isalpha
#undef iscntrl
#undef isgraph
#undef islower
#undef ispunct
#undef isspace
#undef isupper
#undef tolower
#undef toupper
#define isalnum is_letter_or_digit
#define isalpha is_letter
#define iscntrl is_control
#define isgraph(c) is_between(c, '!', '~')
#define islower(c) is_between(c, 'a', 'z')
#define ispunct is_punctuation
#define isspace is_space
#define isupper(c) is_between(c, 'A', 'Z')
#define tolower to_lower
#define toupper to_upper

/* On 64-bit Windows `longjmp` unwinds, which Rust's frames do not allow under `panic = "abort"`. Without a frame to
 * unwind to, it only jumps. */
#if defined(_WIN64)
#define luai_jmpbuf jmp_buf
#define LUAI_THROW(L, jump) longjmp((jump)->b, 1)
#define LUAI_TRY(L, jump, body)             \
  if (setjmp((jump)->b) == 0) {             \
    ((_JUMP_BUFFER *)(jump)->b)->Frame = 0; \
    body                                    \
  }
#endif
