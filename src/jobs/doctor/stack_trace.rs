//! What the exception at the top of a crash report says.

/// The packages of Java, of the game and Forge, of servers and launchers, and of their libraries.
const NOT_OF_A_MOD: [&str; 24] = [
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "net.minecraft.",
    "com.mojang.",
    "net.minecraftforge.",
    "cpw.mods.fml.",
    "org.bukkit.",
    "org.spigotmc.",
    "org.multimc.",
    "org.prismlauncher.",
    "akka.",
    "com.google.",
    "com.ibm.icu.",
    "gnu.trove.",
    "io.netty.",
    "org.apache.",
    "org.lwjgl.",
    "org.objectweb.",
    "org.spongepowered.asm.",
    "paulscode.",
    "scala.",
];

#[derive(Clone, Debug, Default)]
pub(super) struct StackTrace {
    /// The class of the first frame that is a mod's.
    pub first_mod_class: Option<String>,
    /// Whether the game was applying a potion's effect.
    pub is_in_potion: bool,
    /// The dimension that Forge was asked for, and that no mod has registered.
    pub unknown_dimension: Option<i32>,
}

impl StackTrace {
    /// `report` starts at the heading. The sections that follow the trace repeat parts of it, and
    /// may list other threads, so they are left out.
    pub fn of(report: &str) -> Self {
        let mut trace = Self::default();
        for line in report.lines().map(str::trim).take_while(|line| !line.starts_with("-- ")) {
            if let Some(class) = class_of_frame(line) {
                trace.is_in_potion |= class.starts_with("net.minecraft.potion.");
                // The game's own classes have no package where their names are obfuscated.
                if class.contains('.') && !NOT_OF_A_MOD.iter().any(|it| class.starts_with(it)) {
                    trace.first_mod_class.get_or_insert_with(|| class.into());
                }
            } else if let Some((_, rest)) =
                line.split_once("Could not get provider type for dimension ")
            {
                trace.unknown_dimension = rest.split(',').next().and_then(|id| id.parse().ok());
            }
        }
        trace
    }
}

/// From `at demo.Network.update(Network.java:12)`. Later versions of Java put a module and `/`
/// before the class.
fn class_of_frame(line: &str) -> Option<&str> {
    let (method, _) = line.strip_prefix("at ")?.trim_start().split_once('(')?;
    let (class, _) = method.rsplit_once('.')?;
    let outer = class.split("$$Lambda").next()?;
    outer.rsplit('/').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_class_of_a_mod_is_found_however_java_writes_its_frames() {
        let others = "at java.base/java.util.HashMap.get(HashMap.java:1)\n\
                      at ahb.h(SourceFile:2)\n\
                      at cpw.mods.fml.common.eventhandler.ASMEventHandler_9_Hooks.invoke(.dynamic)\n";
        let frames = [
            ("cpw.mods.ironchest.Chest.<init>(Chest.java:3)", "cpw.mods.ironchest.Chest"),
            ("Launch//demo.Net$1.run(Net.java:3) ~[Net$1.class:?]", "demo.Net$1"),
            ("demo.Net$$Lambda$12/345.run(Unknown Source)", "demo.Net"),
        ];
        for (frame, class) in frames {
            let trace =
                StackTrace::of(&format!("{others}\tat {frame}\nat later.Mod.run(M.java:4)"));
            assert_eq!(trace.first_mod_class.as_deref(), Some(class));
        }
        let in_section = format!("{others}-- System Details --\nat other.Thread.run(T.java:5)");
        assert_eq!(StackTrace::of(&in_section).first_mod_class, None);
    }
}
