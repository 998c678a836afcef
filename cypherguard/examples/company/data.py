"""The company. Every person, product and event is invented."""

TEAMS = {
    "Leadership": "Sets the company's direction and budget.",
    "Firmware": "Writes the software that runs inside the devices.",
    "Hardware": "Designs circuits, sensors and housings.",
    "Clinical Affairs": "Plans and runs studies with hospitals.",
    "Quality and Regulatory": "Handles audits, complaints and submissions to the authorities.",
}

# name, category, status, summary
PRODUCTS = [
    ("Pulsara", "monitoring", "on the market", "A wearable patch that records the heart's rhythm for two weeks."),
    ("Oxilume", "monitoring", "on the market", "A fingertip sensor for blood oxygen, used on hospital wards."),
    ("Driptide", "infusion", "on the market", "A bedside pump that delivers drugs at a programmed rate."),
    ("Driptide Go", "infusion", "in development", "A portable, battery-powered pump for treatment at home."),
    ("Somnara", "respiratory", "in trials", "A mask and blower that treat sleep apnoea."),
    ("Thermik", "monitoring", "discontinued", "An ear thermometer for clinics."),
]

# name, product, authority, status, date filed, date decided
FILINGS = [
    ("K-1041", "Pulsara", "FDA", "cleared", "2022-03-14", "2022-08-01"),
    ("CE-2207", "Pulsara", "EU", "certified", "2022-11-02", "2023-04-17"),
    ("K-0977", "Oxilume", "FDA", "cleared", "2020-06-30", "2020-11-09"),
    ("K-1188", "Driptide", "FDA", "cleared", "2023-01-19", "2023-06-05"),
    ("CE-2391", "Driptide", "EU", "under review", "2024-05-08", None),
    ("HC-5520", "Driptide", "Health Canada", "withdrawn", "2023-09-27", None),
    ("IDE-310", "Somnara", "FDA", "approved", "2024-02-12", "2024-03-13"),
]

# name, title, team, manager, products
EMPLOYEES = [
    ("Ingrid Valo", "Chief Executive", "Leadership", None, []),
    ("Tomas Reyl", "Head of Engineering", "Leadership", "Ingrid Valo", []),
    ("Amara Oduya", "Firmware Lead", "Firmware", "Tomas Reyl", ["Driptide", "Driptide Go"]),
    ("Benedek Saar", "Firmware Engineer", "Firmware", "Amara Oduya", ["Pulsara"]),
    ("Chiyo Marsh", "Firmware Engineer", "Firmware", "Amara Oduya", ["Pulsara", "Oxilume"]),
    ("Dario Quill", "Test Engineer", "Firmware", "Amara Oduya", ["Driptide"]),
    ("Elif Norrby", "Hardware Lead", "Hardware", "Tomas Reyl", ["Somnara", "Driptide Go"]),
    ("Farid Lenz", "Electronics Engineer", "Hardware", "Elif Norrby", ["Pulsara", "Oxilume"]),
    ("Greta Imani", "Mechanical Engineer", "Hardware", "Elif Norrby", ["Somnara"]),
    ("Hugo Tavish", "Clinical Director", "Clinical Affairs", "Ingrid Valo", ["Somnara"]),
    ("Isla Brandt", "Study Coordinator", "Clinical Affairs", "Hugo Tavish", ["Somnara", "Pulsara"]),
    ("Jun Aldous", "Biostatistician", "Clinical Affairs", "Hugo Tavish", ["Oxilume"]),
    ("Kesi Varga", "Head of Quality", "Quality and Regulatory", "Ingrid Valo", []),
    ("Lorenz Pike", "Regulatory Specialist", "Quality and Regulatory", "Kesi Varga", ["Driptide", "Pulsara"]),
]

# title, report type, product, text. An episode mentions each node whose name is in its text.
EPISODES = [
    (
        "Skin complaints",
        "incident",
        "Pulsara",
        "Eleven patients reported a red, itching rash under the Pulsara patch. Farid Lenz traced it to a new acrylic "
        "adhesive from a second supplier. We returned to the silicone adhesive, and the complaints stopped.",
    ),
    (
        "Gaps in recordings",
        "incident",
        "Pulsara",
        "Some Pulsara recordings had gaps of several hours. Benedek Saar found that a counter overflowed on the "
        "twelfth day and stopped writes to memory. Firmware 2.4 corrects it.",
    ),
    (
        "Rhythm detection study",
        "study",
        "Pulsara",
        "Isla Brandt enrolled 412 patients at three hospitals. Pulsara found atrial fibrillation with a sensitivity "
        "of 96 percent, against 71 percent for a one-day Holter recording.",
    ),
    (
        "Patch roadmap",
        "meeting",
        "Pulsara",
        "The Pulsara group discussed a smaller patch, a patch for children and the price of the patch. Patients like "
        "the patch, and no decision on the next patch was taken. Chiyo Marsh will collect ideas.",
    ),
    (
        "Accuracy across skin tones",
        "study",
        "Oxilume",
        "Jun Aldous compared Oxilume with arterial blood samples in 180 volunteers. It read 1.8 points too high on "
        "darker skin at low saturation. A new calibration halves the bias.",
    ),
    (
        "Cracked clips",
        "incident",
        "Oxilume",
        "Two hospitals returned Oxilume sensors whose clips had split. The plastic turns brittle when it is wiped "
        "with bleach. Farid Lenz chose another polymer, and the cleaning instructions now name alcohol wipes.",
    ),
    (
        "Sensor supplier audit",
        "audit",
        "Oxilume",
        "Kesi Varga visited the supplier of the Oxilume light sensor. Its calibration records were complete, and the "
        "audit closed without findings.",
    ),
    (
        "False occlusion alarms",
        "incident",
        "Driptide",
        "Nurses said that Driptide sounded its blockage alarm at night although the line was clear. Amara Oduya "
        "showed that the pressure sensor drifts in cold rooms. The software now compensates for temperature.",
    ),
    (
        "Tenfold dose",
        "incident",
        "Driptide",
        "A Driptide pump delivered ten times the intended dose after a key bounced and the decimal point was lost. "
        "The patient recovered. Dario Quill reproduced it, and the pump now asks for confirmation of unusual rates.",
    ),
    (
        "Canadian application",
        "meeting",
        "Driptide",
        "Lorenz Pike withdrew HC-5520 because the reviewers wanted a cybersecurity assessment of the Driptide "
        "wireless module, which we did not have. We plan to apply again in the spring.",
    ),
    (
        "Design control audit",
        "audit",
        "Driptide",
        "The notified body audited the Driptide design files for CE-2391. It raised two findings: test reports "
        "without signatures, and a risk analysis that had not been updated. Kesi Varga has sixty days to respond.",
    ),
    (
        "Pump sales review",
        "meeting",
        "Driptide",
        "Ingrid Valo reviewed sales of the Driptide pump. Hospitals bought more pumps than last year, and nurses "
        "praised the pump's display and its quiet alarm. The price of the pump stays the same.",
    ),
    (
        "Battery life",
        "meeting",
        "Driptide Go",
        "The Driptide Go prototype runs for nine hours on a charge, and the target is twenty-four. Elif Norrby will "
        "try a more efficient motor. The launch moves from March to October.",
    ),
    (
        "Drop test",
        "study",
        "Driptide Go",
        "Six Driptide Go prototypes fell from one metre onto concrete. In four, the battery door sprang open and "
        "the infusion stopped. The door will get a screw.",
    ),
    (
        "Trial enrolment",
        "meeting",
        "Somnara",
        "The Somnara trial under IDE-310 has 64 of its 150 participants. Hugo Tavish blames the two overnight stays "
        "that it demands, and will open a site that tests people in their own beds.",
    ),
    (
        "Blower noise",
        "study",
        "Somnara",
        "Greta Imani measured the Somnara blower at 34 decibels, enough to wake a partner. A foam liner and a "
        "rebalanced impeller brought it down to 26.",
    ),
    (
        "Mask fit",
        "study",
        "Somnara",
        "Air escaped around the Somnara mask in one sleeper in five, mostly those with beards. Greta Imani is "
        "testing a softer cushion in three sizes.",
    ),
    (
        "End of the thermometer",
        "meeting",
        "Thermik",
        "Leadership decided to stop making Thermik. Its infrared chip is no longer manufactured, and a redesign "
        "would cost more than five years of its profit. Repairs continue until 2028.",
    ),
]
