#include "lib/log.h"

struct Settings {
    int target, margin, hottest, coldest;
} settings = {205, 5, 900, 50};

// Tenths of a degree to add to the target, for each hour of the week.
const short schedule[7 * 24] = {-30, -30, -30, -30, -30, -20, 0, 10, 10};
static short readings[64];
static unsigned ticks;

#if RELEASE == 2
// The same for a holiday, which is this release's new feature.
const short holiday_schedule[7 * 24] = {-80, -80, -80, -80, -80, -80, -60, -60, -60};
bool on_holiday;
#endif

static int average(int latest) {
    int sum = 0;
    readings[ticks % 64] = latest;
    for (short reading : readings) sum += reading;
    return sum / 64;
}

static int wanted() {
    unsigned hour = ticks / 3600 % (7 * 24);
#if RELEASE == 2
    if (on_holiday) return settings.target + holiday_schedule[hour];
#endif
    return settings.target + schedule[hour];
}

void report_settings() {
    log_value("target", settings.target);
    log_value("switching margin", settings.margin);
    log_value("highest boiler temperature", settings.hottest);
    log_value("frost protection from", settings.coldest);
}

void check_limits(int room, int boiler) {
    if (boiler > settings.hottest) log_value("the boiler is too hot at", boiler);
    if (room < settings.coldest) log_value("risk of frost", room);
    if (room <= -400) log_value("the room's sensor is disconnected", room);
    if (boiler <= -400) log_value("the boiler's sensor is disconnected", boiler);
}

void regulate(int room) {
    int error = room - wanted();
    if (error < -settings.margin) set_heater(true), log_value("heating", error);
    if (error > settings.margin) set_heater(false), log_value("warm enough", error);
}

void run() {
    log_value("thermostat release", RELEASE);
    report_settings();
    for (;; ticks++) {
        int room = average(read_temperature(0)), boiler = read_temperature(1);
        log_value("room", room);
        log_value("flow pipe", boiler);
        check_limits(room, boiler);
        regulate(room);
        if (ticks % 86400 == 0) save_word(0, ticks), log_value("days in service", ticks / 86400);
    }
}
