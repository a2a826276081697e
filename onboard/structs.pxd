# The records that compiled code reads and writes, as C sees them. Each is the numpy type of that name in capitals, and
# Cython refuses an array whose fields differ.

cdef struct Fix:
    double heard_s, time_s
    long long mmsi, track
    double complex position, velocity
    float heading_deg, turn_deg_min
    unsigned char ship_type, status, kind, manoeuvre
    unsigned short length_m
    unsigned char reported, under_way
    double age_s

cdef struct Contact:
    double heard_s, time_s
    long long mmsi, track
    double complex position, velocity
    float heading_deg, turn_deg_min
    unsigned char ship_type, status, kind, manoeuvre
    unsigned short length_m
    unsigned char reported, under_way
    double age_s
    double complex made_good
    unsigned short hull_m[4]
    char name[32]
    unsigned char twin, way, berthed, own, echo, doubted, kept

cdef struct Trail:
    long long moment
    double time_s
    unsigned int mmsi
    int length
    unsigned char ship_type

cdef struct Passage:
    double cost
    long long moment
    int row, direction, past_min, future_min
    double slide_min
    double complex offset_m
    double time_s
    unsigned int mmsi
    unsigned char ship_type

cdef struct Forecast:
    double heard_s, time_s
    long long mmsi, track
    double complex position, velocity
    double complex path[10]
    float major_m[10]
    float minor_m[10]
    float bearing_deg[10]
    float odds[3]
    float complex branch_m[3][10]
    float branch_major_m[3][10]
    float branch_minor_m[3][10]
    float branch_bearing_deg[3][10]
    char source[12]
    unsigned char manoeuvre, support

cdef struct Leg:
    double start_s, end_s, lost_s, stale_s, spells_from_s, time_s
    double complex position, velocity, made_good
    long long vessel, basin, forecast, forecast_leg
    float complex bow, centre_m
    float half_length_m, half_beam_m, radius_m, extent_m, heading_deg
    unsigned char way, ship_type, manoeuvre
    unsigned char berthed, in_port, steady, doubted, keeps_watch, is_target

cdef struct Entry:
    long long own, target
    double start_s, until_s
    long long lines

cdef struct Sighting:
    double time_s
    long long own, target
    unsigned char raises, holds, by_line, stale, of_pair
    double miss_m, ahead_s, range_m

cdef struct Figures:
    double range_m, bearing_deg, cpa_m, tcpa_s, forecast_m, forecast_s, chance, closest_m, closest_s, limit_m
    double inside_s, hull_m, starboard_m, ahead_m, silent_s
    unsigned char basis, meeting, withheld
